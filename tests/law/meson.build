laws_trace = configure_file(
  input: '../../modules/trace.cpp.in',
  output: 'laws.trace.cpp',
  configuration: {'INCLUDES': '#include "law/laws.c"\n#include "law/shapes.c"'},
)
suites += {'law': files('fields.c', 'jacobian.c', 'laws.c', 'shapes.c', 'tangent.c', 'trace.c') + laws_trace}
