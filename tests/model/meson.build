suites += {'model': files('slips.c', 'values.c')}
