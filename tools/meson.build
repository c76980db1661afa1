subdir('viewer')

# The library is linked in whole and exported for plugins. Loading it, or the C++ runtime, would take longer than a
# small model does.
sinew_command = executable(
  'sinew',
  files(
    'cli/drive.c',
    'cli/interrupt.c',
    'cli/linear.c',
    'cli/main.c',
    'cli/model.c',
    'cli/modules.c',
    'cli/new.c',
    'cli/progress.c',
    'cli/request.c',
    'cli/run.c',
    'cli/sweep.c',
    'cli/text.c',
    'cli/view.c',
  ),
  viewer_sources,
  include_directories: [public_includes, private_includes],
  link_whole: libsinew.get_static_lib(),
  link_args: ['-static-libstdc++', '-static-libgcc', '-Wl,--exclude-libs,libstdc++.a'],
  dependencies: [library_dependencies, viewer_dependencies],
  export_dynamic: true,
  gnu_symbol_visibility: 'hidden',
  install: true,
)
meson.override_find_program('sinew', sinew_command)
