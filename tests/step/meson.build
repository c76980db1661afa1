suites += {'step': files('breakpoints.c', 'breaks.c', 'locator.c', 'sliding.c', 'snap.c')}
