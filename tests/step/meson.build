suites += {'step': files('breakpoints.c', 'breaks.c', 'locator.c', 'nested.c', 'sliding.c', 'snap.c')}
