laws_trace = configure_file(
  input: '../../modules/trace.cpp.in',
  output: 'laws.trace.cpp',
  configuration: {'INCLUDES': '#include "law/laws.c"'},
)
suites += {'law': [files('jacobian.c', 'laws.c', 'tangent.c', 'trace.c'), laws_trace]}
