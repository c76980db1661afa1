suites += {'model': files('matrices.c', 'messages.c', 'origin.c', 'pairs.c', 'slips.c', 'undecided.c', 'units.c', 'values.c')}
