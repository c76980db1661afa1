library_sources += files('launcher.c')

# MPI is loaded when a sweep needs it, so the library takes only the headers, of each MPI that there is.
wanted_mpi = get_option('mpi').disabled() ? get_option('mpi') : false
mpis = []
foreach transport, mpi : {
  'open_mpi': {'name': 'Open MPI', 'package': 'ompi-c', 'library': 'libmpi.so.40'},
  'mpich': {'name': 'MPICH', 'package': 'mpich', 'library': 'libmpi.so.12'},
}
  names = ['-DSINEW_TRANSPORT=sinew_' + transport, '-DSINEW_MPI_NAME="@0@"'.format(mpi['name'])]
  found = dependency(mpi['package'], method: 'pkg-config', version: '>=3.1', required: wanted_mpi).found()
  if found
    mpis += transport
    renamed = '-lmpich' in run_command('pkg-config', '--libs', mpi['package'], check: true).stdout().split() # by Debian
    names += '-DSINEW_MPI_LIBRARY="@0@"'.format(renamed ? 'libmpich.so.12' : mpi['library'])
  endif
  library_parts += {transport: {
    'sources': files(found ? 'transport.c' : 'absent.c'), 'arguments': names, 'headers': found ? [mpi['package']] : [],
  }}
endforeach
get_option('mpi').require(mpis != [], error_message: 'neither Open MPI nor MPICH was found')
features += {'mpi': mpis != []}
