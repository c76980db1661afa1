library_sources += files(
  'adams.c',
  'blend.c',
  'choose.c',
  'clock.c',
  'explicit.c',
  'fixed.c',
  'hermite.c',
  'pairs.c',
  'solver.c',
  'stage.c',
  'stall.c',
  'symplectic.c',
  'tableau.c',
  'tolerance.c',
)

subdir('stiff')
library_sources += files('stability.c')
