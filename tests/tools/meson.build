suites += {
  'tools': files(
    'shell.c',
    'test_command.c',
    'test_compiling.c',
    'test_debugging.c',
    'test_examples.c',
    'test_fit.c',
    'test_headers.c',
    'test_install.c',
    'test_lack.c',
    'test_laws.c',
    'test_linear.c',
    'test_links.c',
    'test_outputs.c',
    'test_plugin.c',
    'test_ranks.c',
    'test_resume.c',
    'test_schema.c',
    'test_shells.c',
    'test_signals.c',
    'test_sweep.c',
    'test_units.c',
  ),
}
test_depends += [sinew_command, described, libsinew.get_shared_lib(), libsinew.get_static_lib()]

# A program that links a sanitized library must be sanitized too.
sanitize = get_option('b_sanitize') == 'none' ? [] : ['-fsanitize=' + get_option('b_sanitize')]
test_environment.set('SINEW_CC', ' '.join(cc.cmd_array() + sanitize))
test_environment.set('SINEW_BUILT', meson.project_build_root())
test_environment.set('SINEW_MPIS', ' '.join(mpis))
test_environment.prepend('PATH', meson.project_build_root() / 'tools')
