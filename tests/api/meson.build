suites += {'checkpoint': files('checkpoint_files.c', 'checkpoint_runs.c')}
suites += {'api': files('audit.c', 'changes.c', 'vacancies.c', 'couple.c', 'inspect.c', 'reset.c', 'selections.c')}
suites += {'islands': files('islands.c', 'patches.c')}
