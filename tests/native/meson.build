suites += {'native': files('native.c')}
