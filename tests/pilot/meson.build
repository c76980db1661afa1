suites += {'features': files('audit.c', 'breaks.c', 'features.c', 'snap.c', 'survey.c')}
