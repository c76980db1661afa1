library_sources += files('files.c', 'linearize.c', 'matrices.c', 'ports.c')
