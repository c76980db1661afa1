library_sources += files(
  'audit.c',
  'clock.c',
  'course.c',
  'curve.c',
  'features.c',
  'fixed.c',
  'follow.c',
  'landmarks.c',
  'patch.c',
  'search.c',
  'signal.c',
  'solver.c',
  'stage.c',
  'survey.c',
  'tape.c',
  'trace.c',
)
library_sources += files('adams.c', 'blend.c', 'explicit.c', 'limit.c', 'pairs.c', 'stall.c', 'symplectic.c', 'tableau.c')
subdir('stiff')
