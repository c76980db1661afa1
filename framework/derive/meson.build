library_sources += files('edges.c', 'element.c', 'implicit.c', 'sparsity.c', 'walk.c', 'weights.c')
