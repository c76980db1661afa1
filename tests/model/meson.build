suites += {'model': files('matrices.c', 'pairs.c', 'slips.c', 'undecided.c', 'units.c', 'values.c')}
