library_sources += files('cache.c', 'compiler.c', 'plugin.c')
library_arguments += '-DSINEW_KERNEL_FLAGS="@0@"'.format(' '.join(kernel_flags))

library_sources += custom_target(
  output: 'sources.c',
  depfile: 'sources.d',
  command: [find_program('embed'), '@OUTPUT@', '@DEPFILE@', meson.project_source_root() / 'framework/include/sinew'],
)
