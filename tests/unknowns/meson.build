suites += {'unknowns': files('circuits.c', 'equations.c', 'joints.c')}
