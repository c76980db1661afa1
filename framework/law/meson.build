library_sources += files('law.c', 'struct.c', 'trace.c', 'units.c')
