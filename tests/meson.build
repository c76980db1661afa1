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
  program = executable(
    'test_' + name,
    sources,
    include_directories: [public_includes, private_includes],
    cpp_args: trace_flags,
    link_with: support,
    link_args: suite_link_arguments.get(name, []),
    link_whole: libsinew.get_static_lib(),
    dependencies: [criterion, suite_dependencies.get(name, library_dependencies)],
    export_dynamic: true,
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
