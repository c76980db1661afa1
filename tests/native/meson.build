suites += {'native': files('native.c', 'unknowns.c')}
