libzip = dependency('libzip', version: '>=1', required: get_option('fmu'))
features += {'fmu': libzip.found()}
fmu_sources = files('command_absent.c')
fmu_arguments = []
fmu_parts = []
if not libzip.found()
  subdir_done()
endif

parts_folder = get_option('libdir') / 'sinew'
part = {'name_prefix': '', 'gnu_symbol_visibility': 'hidden', 'install': true, 'install_dir': parts_folder}
beside = part + {'build_rpath': '$ORIGIN', 'install_rpath': '$ORIGIN'}
# The older kind of run path also serves the libraries that those libraries need.
inherited = '-Wl,--disable-new-dtags'

licensed = []
foreach name : ['yaml', 'sleef'] + (with_sundials ? sundials_names + ['amd', 'suitesparseconfig'] : [])
  path = run_command(cc.cmd_array(), '-print-file-name=lib@0@.so'.format(name), check: true).stdout().strip()
  if path.startswith('/')
    licensed += path
  endif
endforeach

# Its name holds its folder, or the loader would take the engine of another FMU for it.
engine = shared_library(
  'sinew-engine',
  'derivatives.c', 'instance.c', 'motion.c', 'recipe.c', 'scope.c', 'snapshot.c', 'unload.c',
  include_directories: public_includes,
  link_whole: libsinew.get_static_lib(),
  link_args: [
    inherited, '-static-libstdc++', '-static-libgcc', '-Wl,-Bsymbolic', '-Wl,-soname,$ORIGIN/sinew-engine.so',
    '-Wl,--version-script,' + meson.current_source_dir() / 'engine.map',
    '-Wl,--gc-sections', # unused parts of libstdc++ would ask for a later glibc
  ],
  link_depends: 'engine.map',
  dependencies: [archives, library_dependencies],
  kwargs: beside,
)

# A plugin does not say where its services are, and in a host they are not global. But a shared object sees the names of
# all that are loaded along with it. So the bridge, which holds nothing, asks for both the plugin and the engine.
names = []
bridge_arguments = [inherited, '-Wl,--no-as-needed']
foreach name, path : {'plugin-name': '$ORIGIN/plugin.so', 'engine-name': '$ORIGIN/../sinew-engine.so'}
  names += shared_library(name, 'empty.c', link_args: '-Wl,-soname,' + path)
  bridge_arguments += names[-1].full_path()
endforeach

fmu_parts = [
  engine,
  custom_target(
    command: [find_program('licenses'), licensed],
    output: 'license.txt',
    capture: true,
    install: true,
    install_dir: parts_folder,
  ),
  shared_library('fmi', 'fmi2.c', 'fmi3.c', include_directories: public_includes, link_with: engine, kwargs: part),
  shared_library('bridge', 'empty.c', link_args: bridge_arguments, link_depends: names, kwargs: beside),
  shared_library('zipper', 'zipper.c', include_directories: public_includes, dependencies: libzip, kwargs: part),
]

from_command = run_command(
  'realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'), get_option('prefix') / parts_folder,
  check: true,
).stdout().strip()

# FMI 2.0 has names of its own for x86 alone, and refers to those of 3.0 for the rest.
family = host_machine.cpu_family()
fmi3_platform = (family == 'arm' ? 'aarch32' : family) + '-linux'
fmi2_platform = {'x86': 'linux32', 'x86_64': 'linux64'}.get(family, fmi3_platform)
fmu_sources = files('command.c', 'description.c', 'glibc.c', 'package.c', 'ports.c', 'recipe.c', 'scope.c', 'units.c')
fmu_arguments = [
  '-DSINEW_FMU_PARTS="@0@"'.format(from_command),
  '-DSINEW_FMI3_PLATFORM="@0@"'.format(fmi3_platform),
  '-DSINEW_FMI2_PLATFORM="@0@"'.format(fmi2_platform),
]
