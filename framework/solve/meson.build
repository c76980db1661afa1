library_sources += files(
  'adams.c',
  'combination.c',
  'elimination.c',
  'explicit.c',
  'fixed.c',
  'hermite.c',
  'replay.c',
  'solver.c',
  'stability.c',
  'stage.c',
  'stall.c',
  'symplectic.c',
  'tableau.c',
  'tolerance.c',
)

subdir('stiff')
