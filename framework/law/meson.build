library_sources += files('law.c', 'trace.c')
