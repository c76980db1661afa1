suites += {'load': files('anchors.c', 'files.c', 'limits.c', 'models.c', 'traps.c')}
