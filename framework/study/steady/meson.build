library_sources += files('steady.c')
if with_sundials
  library_parts += {'steady': sundials_part + {
    'sources': files('continuation.c', 'descent.c', 'leap.c', 'oscillation.c', 'path.c', 'polish.c', 'relax.c',
                     'shortcut.c', 'stability.c'),
  }}
else
  library_sources += files('absent.c')
endif
