suites += {'expr': files('derivative.c', 'interval.c', 'list.c', 'math.c', 'operation.c', 'syntax.c', 'units.c')}
