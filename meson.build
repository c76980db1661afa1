project(
  'sinew',
  'c', 'cpp',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['buildtype=release', 'c_std=c11', 'cpp_std=c++17', 'warning_level=3'],
)

cc = meson.get_compiler('c')

# Kernels vectorise only with the first two, and give the same bits everywhere only with the third.
kernel_flags = ['-fno-math-errno', '-fno-trapping-math', '-ffp-contract=off']
# For a module's file, compiled as C++ for its trace. The C++ library's headers would take five times as long.
trace_flags = [
  '-std=gnu++17', '-O1', '-nostdinc++', '-fno-exceptions', '-fno-threadsafe-statics', '-fpermissive', '-w',
  '-Wno-address-of-temporary', '-Wno-narrowing', '-DSINEW_TRACING',
]
add_project_arguments('-D_GNU_SOURCE', kernel_flags, language: ['c', 'cpp'])

# For the files that hold kernels. These checks would keep every vector of a kernel in memory, which takes many times as
# long to compile and to run. AddressSanitizer still judges each access to a model's memory.
sanitizers = get_option('b_sanitize')
lighter_checks = sanitizers.contains('address') ? ['-fno-sanitize-address-use-after-scope'] : []
lighter_checks += sanitizers.contains('undefined') ? ['-fno-sanitize=null,alignment'] : []

# A parent that chooses no build type would otherwise get kernels that are many times slower.
if meson.is_subproject() and get_option('buildtype') == 'debug'
  add_project_arguments('-O3', language: ['c', 'cpp'])
endif

public_includes = include_directories('framework/include')
private_includes = include_directories('framework')

# Each folder adds to these.
library_sources = []
library_arguments = ['-DSINEW_BUILDING_LIBRARY', '-DSINEW_VERSION="@0@"'.format(meson.project_version())]
library_dependencies = [
  dependency('threads'),
  cc.find_library('m'),
  cc.find_library('dl', required: false),
]
# Sources that need flags of their own, so that a new library recompiles only them. Each has `sources`, and may have
# `arguments` and `headers`: the pkg-config packages that it includes, but does not link.
library_parts = {}
# Options and archives that go before the dependencies in each link, but not into sinew.pc.
library_link_arguments = []
# Whether each optional feature is on.
features = {}

subdir('framework')
subdir('modules')
library_sources += custom_target(
  output: 'sources.c', depfile: 'sources.d', command: [embed, '@OUTPUT@', '@DEPFILE@', carried_sources],
)

library_settings = {
  'include_directories': [public_includes, private_includes],
  'dependencies': library_dependencies,
  'gnu_symbol_visibility': 'hidden',
}
library_objects = []
foreach name, part : library_parts
  arguments = library_arguments + part.get('arguments', [])
  foreach package : part.get('headers', [])
    foreach flag : run_command('pkg-config', '--cflags', package, check: true).stdout().split()
      arguments += flag.startswith('-I') ? '-isystem' + flag.substring(2) : flag
    endforeach
  endforeach
  compiled = static_library('part_' + name, part['sources'], c_args: arguments, pic: true, build_by_default: false,
                            kwargs: library_settings)
  library_objects += compiled.extract_all_objects(recursive: false)
endforeach

libsinew = both_libraries(
  'sinew',
  library_sources,
  objects: library_objects + [builtin_traces],
  c_args: library_arguments,
  link_args: library_link_arguments,
  version: meson.project_version(),
  install: true,
  kwargs: library_settings,
)
shared_dependencies = library_dependencies
library_dependencies = [declare_dependency(link_args: library_link_arguments), shared_dependencies]
sinew_dependency = declare_dependency(
  link_with: libsinew,
  include_directories: public_includes,
  compile_args: kernel_flags,
  dependencies: cc.find_library('m'),
  variables: {'trace_flags': ' '.join(trace_flags)},
)
meson.override_dependency('sinew', sinew_dependency)

install_subdir('framework/include/sinew', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  libsinew,
  description: 'A modular simulation framework',
  libraries: ['-lm'],
  libraries_private: ['-lstdc++'],
  extra_cflags: kernel_flags,
  unescaped_variables: {'trace_flags': ' '.join(trace_flags)},
)

cmake_folder = get_option('libdir') / 'cmake/sinew'
way_up = []
foreach part : cmake_folder.split('/')
  way_up += '..'
endforeach
configure_file(
  input: 'tools/package/sinew-config.cmake.in',
  output: 'sinew-config.cmake',
  configuration: {
    'UP': '/'.join(way_up),
    'INCLUDEDIR': get_option('includedir'),
    'LIBDIR': get_option('libdir'),
    'KERNEL_FLAGS': ';'.join(kernel_flags),
    'TRACE_FLAGS': ';'.join(trace_flags),
  },
  install_dir: cmake_folder,
)
configure_file(
  input: 'tools/package/sinew-config-version.cmake.in',
  output: 'sinew-config-version.cmake',
  configuration: {'VERSION': meson.project_version()},
  install_dir: cmake_folder,
)

data_folder = get_option('datadir') / 'sinew'
documents_folder = get_option('datadir') / 'doc/sinew'
install_subdir('models', install_dir: data_folder)
install_subdir('docs', install_dir: documents_folder)
install_data('README.md', 'CHANGELOG.md', install_dir: documents_folder)
install_symlink('models', pointing_to: '../../sinew/models', install_dir: documents_folder) # the manual links to them

subdir('tools')
subdir('tests')
summary(features, section: 'Optional features', bool_yn: true)
