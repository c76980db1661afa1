library_sources += files(
  'checkpoint.c', 'describe.c', 'edit.c', 'flush.c', 'graph.c', 'lack.c', 'lookahead.c', 'observe.c', 'pack.c',
  'prepare.c', 'run.c', 'scene.c', 'sim.c', 'spectate.c', 'steer.c', 'take_over.c', 'timeline.c', 'variables.c',
  'couple/choices.c', 'couple/dependencies.c', 'couple/exchange.c', 'couple/jacobian.c', 'couple/offers.c',
  'couple/ports.c', 'islands/advance.c', 'islands/couple.c', 'islands/divide.c',
  'islands/exchange.c', 'islands/patching.c', 'islands/trial.c',
  'audit.c', 'rates.c', 'vacancies/families.c', 'vacancies/vacancies.c',
)
