suites += {'methods': files('audit.c', 'explicit.c', 'methods.c', 'symplectic.c', 'tableau.c', 'tighten.c')}
suites += {'features': files('breaks.c', 'features.c', 'snap.c', 'survey.c')}
suites += {'stiff': files('stiff.c', 'stiff_large.c')}
