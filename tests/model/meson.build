suites += {'model': files('batches.c', 'matrices.c', 'messages.c', 'origin.c', 'pairs.c', 'slips.c', 'undecided.c', 'units.c', 'values.c')}
