# The page is bundled by esbuild, from the packages that `npm ci` puts here, and embedded in the command. A tarball
# comes with it bundled.
meson.add_dist_script('../package/bundle-page')
node = find_program('node', version: '>=18', required: false)
npm = find_program('npm', required: false)
if for_wheel and node.found() and npm.found() and not get_option('viewer').disabled()
  if not import('fs').is_dir('node_modules/esbuild') and not import('fs').is_file('bundled.c')
    run_command(npm, 'ci', '--prefix', meson.current_source_dir(), '--omit=dev', '--ignore-scripts', '--no-audit',
                check: false) # pip builds in a fresh clone
  endif
endif
can_bundle = node.found() and import('fs').is_dir('node_modules/esbuild')
wanted = get_option('viewer').require(
  can_bundle or import('fs').is_file('bundled.c'),
  error_message: 'run "npm ci" in tools/viewer with Node 18 or later, or build with tools/dev',
)
microhttpd = dependency('libmicrohttpd', version: '>=0.9.74', required: wanted)
has_viewer = microhttpd.found()
features += {'viewer': has_viewer}

viewer_sources = files('absent.c')
viewer_dependencies = []
recorder = [] # what makes a replay, for the command and for Python
if has_viewer
  viewer_sources = files('changes.c', 'files.c', 'fit.c', 'linear.c', 'pacing.c', 'protocol.c', 'report.c', 'server.c',
                         'session.c', 'sources.c')
  if can_bundle
    page = custom_target('page', output: 'page.c', depfile: 'page.d', input: 'bundle.js',
                         command: [node, '@INPUT@', '@OUTPUT@', '@DEPFILE@'])
  else
    page = files('bundled.c')
  endif
  recorder = static_library('recorder', 'describe.c', 'frame.c', 'pack.c', 'plots.c', 'recording.c', 'thinning.c',
                            '../cli/json.c', page, include_directories: public_includes, pic: true,
                            gnu_symbol_visibility: 'hidden')
  viewer_dependencies = microhttpd.partial_dependency(compile_args: true, includes: true)
endif
