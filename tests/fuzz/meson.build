harnesses = {
  'checkpoint': files('checkpoint.c'),
  'expression': files('expression.c'),
  'fit': files('fit.c'),
  'map': files('map.c'),
  'model': files('model.c'),
  'obj': files('obj.c'),
  'table': files('table.c'),
  'unit': files('unit.c'),
}
for_viewer = []
if has_viewer
  harnesses += {'viewer': files('viewer.c')}
  foreach name : ['cli/interrupt', 'cli/lack', 'cli/progress', 'cli/text', 'viewer/describe', 'viewer/frame',
                  'cli/json', 'viewer/pacing', 'viewer/pack', 'viewer/plots', 'viewer/protocol', 'viewer/session',
                  'viewer/changes', 'viewer/sources', 'viewer/thinning']
    for_viewer += files('../../tools' / name + '.c')
  endforeach
endif

# Every build compiles the harnesses. Only that of `tools/dev fuzz` has a libFuzzer to link them with.
settings = {
  'c_args': '-DSINEW_MODELS="@0@"'.format(meson.project_source_root() / 'models'),
  'include_directories': [public_includes, private_includes, include_directories('../../tools')],
  'dependencies': [library_dependencies, viewer_dependencies],
}
shared = static_library('harness', 'harness.c', kwargs: settings)
foreach name, source : harnesses
  own = static_library('harness_' + name, source, kwargs: settings)
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable(
      name,
      name == 'viewer' ? for_viewer : [],
      link_whole: [shared, own, libsinew.get_static_lib()],
      link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=sinew_read_whole,--wrap=sinew_machine_memory'],
      kwargs: settings,
    )
  endif
endforeach
