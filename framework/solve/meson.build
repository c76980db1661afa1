library_sources += files(
  'adams.c',
  'elimination.c',
  'explicit.c',
  'fixed.c',
  'hermite.c',
  'replay.c',
  'solver.c',
  'stability.c',
  'stage.c',
  'stall.c',
  'substitution.c',
  'symplectic.c',
  'tableau.c',
  'tolerance.c',
)
library_parts += {'combination': {'sources': files('combination.c'), 'arguments': lighter_checks}}

subdir('stiff')
