library_sources += files('act.c', 'agenda.c', 'aim.c', 'chatter.c', 'felt.c', 'guard.c', 'instant.c', 'jet.c', 'rank.c', 'rest.c', 'search.c', 'writers.c')
