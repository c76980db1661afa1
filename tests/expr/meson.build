suites += {'expr': files('derivative.c', 'interval.c', 'list.c', 'operation.c', 'syntax.c', 'units.c')}
