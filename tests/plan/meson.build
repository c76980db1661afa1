suites += {'plan': files('groups.c', 'kernels.c', 'networks.c', 'order.c')}
