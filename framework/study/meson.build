library_sources += files('crew.c', 'dispatch.c', 'eigen.c', 'experiment.c', 'frozen.c', 'replica.c', 'runner.c', 'selection.c')
library_sources += files('sweep/axes.c', 'sweep/ledger.c', 'sweep/summary.c', 'sweep/sweep.c')
library_sources += files('optimize/optimize.c', 'optimize/quest.c')

# These two are loaded when a study needs them, so the library takes only their headers.
nlopt = dependency('nlopt', method: 'pkg-config', required: get_option('nlopt'))
mpi = dependency('ompi-c', method: 'pkg-config', version: '>=3', required: get_option('mpi'))
library_sources += files(nlopt.found() ? 'optimize/minimizer.c' : 'optimize/minimizer_absent.c')
library_sources += files(mpi.found() ? 'cluster.c' : 'cluster_absent.c')
foreach each : [nlopt, mpi]
  if each.found()
    foreach flag : run_command('pkg-config', '--cflags', each.name(), check: true).stdout().split()
      library_arguments += flag.startswith('-I') ? '-isystem' + flag.substring(2) : flag
    endforeach
  endif
endforeach
if nlopt.found()
  library_arguments += '-DSINEW_NLOPT_LIBRARY="libnlopt.so.@0@"'.format(nlopt.version().version_compare('>=2.10') ? 1 : 0)
endif
subdir('linear')
subdir('steady')
