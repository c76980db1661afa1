suites += {'unknowns': files('circuits.c', 'friction.c', 'equations.c', 'joints.c')}
