for_wheel = get_option('wheel')

# The host of an FMU, or Python, may have another SUNDIALS under the same names. So what has a static archive is linked
# in and hidden.
archives = [cc.find_library('yaml', static: true, required: false)]
foreach name, arguments : serial_archives
  archives += declare_dependency(link_args: arguments)
endforeach

subdir('fmu')
subdir('viewer')
subdir('python')

lacking = []
foreach name, on : features
  lacking += on ? [] : [name]
endforeach
configure_file(output: 'lacking.h', configuration: {'SINEW_LACKING': '"@0@"'.format(' '.join(lacking))})

# The library is linked in whole and exported for plugins. Loading it, or the C++ runtime, would take longer than a
# small model does.
sinew_command = executable(
  'sinew',
  files(
    'cli/completion.c',
    'cli/debug.c',
    'cli/drive.c',
    'cli/fit.c',
    'cli/interrupt.c',
    'cli/json.c',
    'cli/lack.c',
    'cli/linear.c',
    'cli/main.c',
    'cli/manual.c',
    'cli/model.c',
    'cli/modules.c',
    'cli/new.c',
    'cli/progress.c',
    'cli/request.c',
    'cli/run.c',
    'cli/schema/catalogue.c',
    'cli/schema/demands.c',
    'cli/schema/keys.c',
    'cli/schema/schema.c',
    'cli/schema/syntax.c',
    'cli/summary.c',
    'cli/sweep.c',
    'cli/text.c',
    'cli/view.c',
  ),
  fmu_sources,
  viewer_sources,
  c_args: [
    '-DSINEW_EXAMPLES="@0@"'.format(get_option('prefix') / data_folder / 'models'),
    '-DSINEW_DOCUMENTS="@0@"'.format(get_option('prefix') / documents_folder),
    fmu_arguments,
  ],
  include_directories: [public_includes, private_includes],
  link_whole: libsinew.get_static_lib(),
  link_with: recorder,
  link_args: ['-static-libstdc++', '-static-libgcc', '-Wl,--exclude-libs,libstdc++.a'],
  link_depends: fmu_parts,
  dependencies: [for_wheel ? archives : [], library_dependencies, viewer_dependencies],
  export_dynamic: true,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_tag: for_wheel ? 'python-runtime' : 'runtime',
)
meson.override_find_program('sinew', sinew_command)

# The command describes itself: a file's name, then the arguments that print it and the folder that it belongs in.
descriptions = {
  'sinew.1': [['manual'], get_option('mandir') / 'man1'],
  'sinew.schema.json': [['schema'], data_folder],
  'sinew.bash': [['completion', 'bash'], get_option('datadir') / 'bash-completion/completions'],
  '_sinew': [['completion', 'zsh'], get_option('datadir') / 'zsh/site-functions'],
  'sinew.fish': [['completion', 'fish'], get_option('datadir') / 'fish/vendor_completions.d'],
}
described = []
foreach name, recipe : meson.can_run_host_binaries() ? descriptions : {}
  described += custom_target(name, output: name, command: [sinew_command, recipe[0]], capture: true, install: true,
                             install_dir: recipe[1])
endforeach
