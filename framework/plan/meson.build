library_sources += files(
  'attitudes.c', 'compile.c', 'cone.c', 'constrain.c', 'current.c', 'cut.c',
  'emit_expression.c', 'emit_pairs.c', 'emit_update.c', 'evaluate.c', 'finish.c', 'fuse.c',
  'group.c', 'hub.c', 'idle.c', 'job.c', 'move.c', 'order.c', 'peers.c', 'prefetch.c', 'propagation.c', 'schedule.c', 'shuffle.c',
  'start.c', 'tighten.c', 'untangle.c', 'velocities.c', 'window.c',
)
