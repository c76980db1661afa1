library_sources += files('steady.c')
if with_sundials
  library_parts += {'steady': sundials_part + {
    'sources': files('continuation.c', 'equilibrium.c', 'follow.c', 'parts.c', 'relax.c', 'search.c', 'stability.c'),
  }}
else
  library_sources += files('absent.c')
endif
