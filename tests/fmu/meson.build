if not libzip.found()
  subdir_done()
endif

# Unlike the other suites it exports no name, so that plugins must find their services in the FMU, as under any host.
host = executable(
  'test_fmu',
  'dependencies.c', 'derivatives.c', 'export.c', 'host.c', 'states.c', 'stepping.c', '../tools/shell.c',
  c_args: '-O0',
  include_directories: public_includes,
  link_with: [support, libsinew.get_static_lib()],
  dependencies: [criterion, library_dependencies],
)
test('fmu', host, env: test_environment, depends: test_depends, timeout: 600)

# tools/dev makes this environment if it finds micromamba. Without it the test is skipped.
if get_option('b_sanitize') == 'none'
  test('fmpy', find_program('with_fmpy'), args: meson.project_build_root() / 'fmpy/bin/python', env: test_environment,
       depends: test_depends, timeout: 600)
endif
