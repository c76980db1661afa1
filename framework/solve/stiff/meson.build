library_sources += files('auto.c', 'collocation.c', 'implicit.c', 'jacobian.c', 'radau.c', 'review.c', 'shifted.c')

# Neither SUNDIALS nor SuiteSparse before version 7 has a pkg-config file, and each system puts amd.h somewhere else.
sundials = get_option('sundials')
amd_header = ''
foreach header : ['amd.h', 'suitesparse/amd.h']
  if cc.has_header(header)
    amd_header = header
  endif
endforeach

sundials_version = 0
sundials_config = '#include <sundials/sundials_config.h>'
if cc.has_header('sundials/sundials_config.h', required: sundials)
  major = cc.get_define('SUNDIALS_VERSION_MAJOR', prefix: sundials_config)
  sundials_version = major == '' ? 0 : major.to_int()
endif
sundials_names = ['sundials_cvode'] + (sundials_version >= 7 ? ['sundials_core'] : [])

# From version 7, one that was built with MPI includes mpi.h in every header, and links MPI into every program.
sundials_has_mpi = sundials_version >= 7 and cc.get_define('SUNDIALS_MPI_ENABLED', prefix: sundials_config) == '1'
sundials_mpi = dependency('', required: false)
foreach package : sundials_has_mpi ? ['ompi-c', 'mpich'] : []
  if not sundials_mpi.found()
    sundials_mpi = dependency(package, method: 'pkg-config', required: false)
  endif
endforeach

usable = sundials_version in [6, 7] and amd_header != ''
stiff_libraries = []
foreach name : sundials_names + 'amd'
  stiff_libraries += cc.find_library(name, required: sundials)
  usable = usable and stiff_libraries[-1].found()
endforeach
foreach header, symbol : {'cvode/cvode.h': 'sunbooleantype', 'sunlinsol/sunlinsol_spgmr.h': 'SUNLinSol_SPGMR'}
  usable = usable and cc.has_header_symbol(header, symbol, dependencies: sundials_mpi)
endforeach
with_sundials = sundials.require(usable, error_message: 'bdf needs SUNDIALS 6 or 7, and AMD from SuiteSparse').allowed()
features += {'sundials': with_sundials}

# Copies of the static archives that there are, by name, which link without MPI and OpenMP: their references to those
# are made weak. Only code that sinew never runs follows them.
serial_archives = {}
if not with_sundials
  library_sources += files('absent.c')
  subdir_done()
endif
foreach name : sundials_names + ['amd', 'suitesparseconfig']
  archive = 'lib@0@.a'.format(name)
  path = run_command(cc.cmd_array(), '-print-file-name=' + archive, check: true).stdout().strip()
  if path.startswith('/')
    configure_file(
      input: path,
      output: archive,
      command: [find_program('objcopy'), '--wildcard', '-W', 'MPI_*', '-W', 'ompi_*', '-W', 'omp_*', '@INPUT@', '@OUTPUT@'],
    )
    serial_archives += {name: [meson.current_build_dir() / archive, '-Wl,--exclude-libs,' + archive]}
  endif
endforeach

# Loading MPI would add 0.15 s to every run, and keep a sweep from using another MPI. OpenMP, as it loads, may bind the
# process to one core.
foreach name, arguments : sundials_has_mpi ? serial_archives : {}
  library_link_arguments += arguments
endforeach
library_dependencies += stiff_libraries
sundials_part = {
  'arguments': ['-DSINEW_AMD_HEADER="@0@"'.format(amd_header)],
  'headers': sundials_mpi.found() ? [sundials_mpi.name()] : [],
}
library_parts += {'bdf': sundials_part + {
  'sources': files('bdf.c', 'dissection.c', 'krylov.c', 'linear.c', 'newton.c', 'sparse.c', 'sparse_layout.c', 'vector.c'),
}}
