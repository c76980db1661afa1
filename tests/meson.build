wanted_tests = get_option('tests').disable_auto_if(meson.is_subproject())
if wanted_tests.allowed() or '-fsanitize=fuzzer-no-link' in get_option('c_args')
  subdir('fuzz')
endif

criterion = dependency('criterion', version: '>=2.4', required: wanted_tests)
if not criterion.found()
  subdir_done()
endif

# Each folder adds a suite, which becomes one program: its name, then its sources.
suites = {}
# A test takes longer to optimise than to run. But these define kernels, which exist only when optimised, or wrap malloc.
optimised = files(
  'api/changes.c', 'api/vacancies.c', 'event/modules.c', 'law/laws.c', 'law/shapes.c', 'modules/mechanics/elementary.c',
  'modules/signals/private_data.c', 'modules/structures/templates.c', 'plan/kernels.c', 'plan/order.c',
  'plugins/elements.c', 'robust/mishap.c', 'solve/tolerance.c', 'step/breaks.c', 'step/sliding.c', 'unknowns/equations.c',
)
# What the suites need built first, and the environment that tells them where it is.
test_depends = []
test_environment = environment({'SINEW_SOURCE': meson.project_source_root()})

subdir('base')
subdir('expr')
subdir('law')
subdir('model')
subdir('plan')
subdir('solve')
subdir('unknowns')
subdir('step')
subdir('event')
subdir('native')
subdir('api')
subdir('load')
subdir('study')
subdir('modules/flight')
subdir('modules/mechanics')
subdir('modules/output')
subdir('modules/signals')
subdir('modules/structures')
subdir('plugins')
subdir('robust')
subdir('tools')

support = static_library('support', 'support.c', 'random_model.c', include_directories: public_includes, dependencies: criterion)

foreach name, sources : suites
  settings = {
    'include_directories': [public_includes, private_includes],
    'dependencies': [criterion, suite_dependencies.get(name, library_dependencies)],
  }
  plain = []
  kernels = []
  foreach source : sources
    if source in optimised
      kernels += source
    else
      plain += source
    endif
  endforeach
  objects = []
  if kernels.length() > 0
    objects = static_library('kernels_' + name, kernels, c_args: lighter_checks, build_by_default: false,
                             kwargs: settings).extract_all_objects(recursive: false)
  endif
  program = executable(
    'test_' + name,
    plain,
    objects: objects,
    c_args: '-O0',
    cpp_args: [trace_flags, lighter_checks],
    link_with: support,
    link_args: suite_link_arguments.get(name, []),
    link_whole: libsinew.get_static_lib(),
    export_dynamic: true,
    kwargs: settings,
  )
  test(name, program, env: test_environment, depends: test_depends, timeout: 600)
endforeach

subdir('fmu')

# Python itself would have to be built with a sanitizer.
if has_python and get_option('b_sanitize') == 'none'
  test_environment.prepend('PYTHONPATH', meson.project_build_root() / 'tools/python')
  test('python', python, args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', meson.current_source_dir() / 'python'],
       env: test_environment, depends: [test_depends, python_extension], timeout: 600)
endif

# Sanitizers slow the command, and have nothing to say about the page.
if has_viewer and can_bundle and import('fs').is_dir('../tools/viewer/node_modules/playwright-core')
  foreach name : get_option('b_sanitize') == 'none' ? ['command', 'live', 'film', 'browser'] : ['command', 'live']
    test('viewer_' + name, node, args: ['--test-reporter=tap', files('../tools/viewer/tests/' + name + '.test.js')],
         env: test_environment, depends: test_depends, timeout: 600)
  endforeach
endif
