library_sources += files(
  'causes.c', 'forward.c', 'gradient.c', 'history.c', 'instant.c', 'ladder.c', 'memory.c', 'pairs.c', 'scan.c',
  'sensitivity.c', 'start.c', 'values.c', 'variation.c',
)
