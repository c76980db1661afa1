library_sources += files(
  'adams.c',
  'combination.c',
  'explicit.c',
  'fixed.c',
  'hermite.c',
  'solver.c',
  'stability.c',
  'stage.c',
  'stall.c',
  'symplectic.c',
  'tableau.c',
  'tolerance.c',
)

subdir('stiff')
