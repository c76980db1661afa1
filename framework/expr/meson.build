library_sources += files('derivative.c', 'graph.c', 'interval.c', 'letter.c', 'list.c', 'operation.c', 'syntax.c', 'token.c')

sleef = dependency('sleef', required: get_option('sleef'))
if sleef.found() and host_machine.cpu_family() == 'x86_64'
  library_arguments += '-DSINEW_WITH_SLEEF'
  library_dependencies += sleef
endif
