library_sources += files('files.c', 'linearize.c', 'matrices.c', 'modes.c', 'pencil.c', 'ports.c')

# KLU and ARPACK are loaded when they are needed. The header of the first lies beside AMD's.
if with_sundials
  library_parts += {'linear': {
    'sources': files('lowest.c', 'margins.c', 'transfer.c'),
    'arguments': ['-DSINEW_KLU_HEADER="@0@"'.format(amd_header.replace('amd.h', 'klu.h'))],
  }}
else
  library_sources += files('absent.c')
endif
