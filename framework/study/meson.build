library_sources += files('cluster.c', 'dispatch.c', 'experiment.c', 'frozen.c', 'replica.c', 'runner.c', 'workers.c')
library_sources += files('balance.c', 'findings.c', 'range.c', 'selection.c')
library_sources += files('sweep/axes.c', 'sweep/ledger.c', 'sweep/summary.c', 'sweep/sweep.c')
library_sources += files('optimize/optimize.c', 'optimize/search.c', 'optimize/slopes.c')

# NLopt is loaded when a study needs it, so the library takes only its headers.
nlopt = dependency('nlopt', method: 'pkg-config', version: '>=2.4', required: get_option('nlopt'))
features += {'nlopt': nlopt.found()}
if nlopt.found()
  library_parts += {'nlopt': {
    'sources': files('optimize/minimizer.c'),
    'arguments': ['-DSINEW_NLOPT_LIBRARY="libnlopt.so.@0@"'.format(nlopt.version().version_compare('>=2.10') ? 1 : 0)],
    'headers': ['nlopt'],
  }}
else
  library_sources += files('optimize/minimizer_absent.c')
endif

# So is LAPACK, and the build only makes sure that there is one.
features += {'lapack': cc.find_library('lapack', required: get_option('lapack')).found()}
library_parts += {'lapack': {
  'sources': files('eigen.c'),
  'arguments': features['lapack'] ? ['-DSINEW_LAPACK_LIBRARY="liblapack.so.3"'] : [],
}}

# So is KLU, whose header lies beside AMD's.
if with_sundials
  library_parts += {'klu': {
    'sources': files('pivoted.c'),
    'arguments': ['-DSINEW_KLU_HEADER="@0@"'.format(amd_header.replace('amd.h', 'klu.h'))],
  }}
endif

subdir('fit')
subdir('gradient')
subdir('linear')
subdir('mpi')
subdir('steady')
