suites += {'model': files('pairs.c', 'slips.c', 'undecided.c', 'values.c')}
