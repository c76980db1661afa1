suites += {'features': files('breaks.c', 'features.c', 'snap.c', 'survey.c')}
