suites += {'methods': files('elimination.c', 'explicit.c', 'methods.c', 'symplectic.c', 'tableau.c', 'tighten.c', 'tolerance.c')}
suites += {'stiff': files('stiff.c', 'stiff_large.c') + (with_sundials ? files('sparse.c') : [])}
