library_sources += files('steady.c')
if with_sundials
  library_sources += files('continuation.c', 'descent.c', 'leap.c', 'oscillation.c', 'path.c', 'polish.c', 'relax.c',
                           'shortcut.c', 'stability.c')
  library_dependencies += cc.find_library('sundials_kinsol', has_headers: 'kinsol/kinsol.h')
else
  library_sources += files('absent.c')
endif
