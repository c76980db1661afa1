library_sources += files('checkpoint.c', 'describe.c', 'edit.c', 'observe.c', 'prepare.c', 'run.c', 'sim.c', 'timeline.c', 'variables.c')
library_sources += files('graph.c', 'lookahead.c', 'scene.c', 'spectate.c', 'steer.c')
