package_folder = python.get_install_dir(pure: false) / 'sinew'

# It holds the whole library, and offers that to plugins.
python_extension = shared_module(
  '_core',
  extension_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: '-DPy_LIMITED_API=0x030B0000',
  include_directories: [public_includes, private_includes],
  link_whole: libsinew.get_static_lib(),
  link_with: recorder,
  link_args: ['-static-libstdc++', '-static-libgcc', '-Wl,-Bsymbolic', '-Wl,--version-script,' + exports_path],
  link_depends: exports,
  dependencies: [python_headers.partial_dependency(compile_args: true, includes: true).as_system(), archives,
                 library_dependencies],
  gnu_symbol_visibility: 'hidden',
  install: for_wheel,
  install_dir: package_folder,
  install_tag: 'python-runtime',
)

package_files = ['__init__.py', '_core.pyi', '_notebook.py', '_results.py', '_simulation.py', '_text.py', 'py.typed']
package_folders = {'include': 'framework/include', 'models': 'models'}
foreach name : package_files
  run_command('ln', '-sf', meson.current_source_dir() / name, meson.current_build_dir(), check: true)
endforeach
foreach name, folder : package_folders
  run_command('ln', '-sfn', meson.project_source_root() / folder, meson.current_build_dir() / name, check: true)
  if for_wheel
    install_subdir(meson.project_source_root() / folder, install_dir: package_folder / name, strip_directory: true,
                   install_tag: 'python-runtime')
  endif
endforeach
if for_wheel
  python.install_sources(package_files, subdir: 'sinew', pure: false)
endif
