plugins_trace = configure_file(
  input: '../../modules/trace.cpp.in',
  output: 'plugins.trace.cpp',
  configuration: {
    'INCLUDES': '#include "../models/plugins/kalman.c"\n#include "../models/plugins/membrane.c"\n#include "../models/plugins/pipes.c"\n#include "../models/plugins/tyre.c"',
  },
)
suites += {'plugins': files('examples.c', 'elements.c') + plugins_trace}
foreach name : ['governor', 'kalman', 'membrane', 'pipes', 'tyre']
  optimised += files('../../models/plugins' / name + '.c')
  suites += {'plugins': suites['plugins'] + optimised[-1]}
endforeach
