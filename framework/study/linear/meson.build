library_sources += files('files.c', 'linearize.c', 'matrices.c', 'modes.c', 'pencil.c', 'ports.c')

if with_sundials
  library_sources += files('lowest.c', 'margins.c', 'transfer.c')
else
  library_sources += files('absent.c')
endif
