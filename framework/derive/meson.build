library_sources += files('difference.c', 'edges.c', 'element.c', 'sparsity.c', 'walk.c', 'weights.c')
