suites += {'sweep': files('lanes.c', 'optimize.c', 'sharing.c', 'sweep.c')}
suites += {'linear' : files('linearize.c') + (with_sundials ? files('modes.c', 'nearest.c', 'response.c', 'steady.c') : [])}
suites += {'fit': files('fit.c', 'gradient.c', 'private_data.c')}
