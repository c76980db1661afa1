library_sources += files(
  'blame.c', 'cutsets.c', 'evaluation.c', 'matrix.c', 'opaque.c', 'project.c', 'quantities.c', 'reduce.c', 'routine.c',
  'solve.c', 'stages.c', 'unknowns.c', 'variant.c',
)
