library_sources += files('chain.c', 'elements.c', 'grid.c', 'mesh.c', 'obj.c', 'spline.c', 'structure.c', 'weld.c')
