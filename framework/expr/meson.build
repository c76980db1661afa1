library_sources += files(
  'derivative.c', 'dimension.c', 'graph.c', 'interval.c', 'letter.c', 'list.c', 'operation.c', 'syntax.c', 'token.c',
  'unit.c',
)

sleef = dependency('sleef', required: get_option('sleef'))
on_x86_64 = host_machine.cpu_family() == 'x86_64' # the only processor for which it is used
with_sleef = get_option('sleef').require(
  not on_x86_64 or (sleef.found() and cc.has_function('Sleef_finz_sind8_u10avx512f', dependencies: sleef)),
  error_message: 'SLEEF lacks its deterministic functions for AVX-512',
).allowed()
features += {'sleef': with_sleef}
if with_sleef and on_x86_64
  library_arguments += '-DSINEW_WITH_SLEEF'
  library_dependencies += sleef
endif
