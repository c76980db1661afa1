library_sources += files('steady.c', 'trim.c')
if with_sundials
  library_parts += {'steady': sundials_part + {
    'sources': files('continuation.c', 'equilibrium.c', 'follow.c', 'leapfrog.c', 'nearest.c', 'newton.c', 'parts.c',
                     'passive.c', 'search.c', 'stability.c'),
  }}
else
  library_sources += files('absent.c')
endif
