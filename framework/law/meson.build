library_sources += files('difference.c', 'law.c', 'struct.c', 'trace.c', 'units.c')
