suites += {'signals': files('control.c', 'delay.c', 'examples.c', 'nonlinear.c', 'private_data.c', 'state_space.c', 'statistics.c')}
suites += {'table': files('curves.c', 'table.c', 'table_files.c')}
