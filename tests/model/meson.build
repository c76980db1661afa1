suites += {'model': files('slips.c', 'undecided.c', 'values.c')}
