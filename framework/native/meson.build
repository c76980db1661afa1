library_sources += files('build.c', 'cache.c', 'compiler.c', 'fragment.c', 'jit.c', 'loop.c', 'native.c', 'object.c',
                         'plugin.c', 'script.c', 'temporary.c', 'tracing.c', 'transcribe.c', 'trial.c', 'unknowns.c',
                         'write.c')
library_arguments += '-DSINEW_TRACE_FLAGS="@0@"'.format(' '.join(trace_flags))
library_arguments += '-DSINEW_KERNEL_FLAGS="@0@"'.format(' '.join(kernel_flags))

# What plugins and compiled plans include.
carried_sources = [
  meson.project_source_root() / 'framework/include/sinew',
  files('../expr/operation.h', '../solve/advance.h', '../solve/burst.h', 'binding.h', 'prelude.h'),
]
embed = find_program('embed')
