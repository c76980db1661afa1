# The page is bundled by esbuild, from the packages that `npm ci` puts here, and embedded in the command. A tarball
# comes with it bundled.
meson.add_dist_script('../package/bundle-page')
node = find_program('node', version: '>=18', required: false)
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
if has_viewer
  viewer_sources = [
    files('describe.c', 'frame.c', 'pacing.c', 'pack.c', 'plots.c', 'protocol.c', 'replay.c', 'server.c',
          'session.c'),
  ]
  if can_bundle
    viewer_sources += custom_target('page', output: 'page.c', depfile: 'page.d', input: 'bundle.js',
                                    command: [node, '@INPUT@', '@OUTPUT@', '@DEPFILE@'])
  else
    viewer_sources += files('bundled.c')
  endif
  viewer_dependencies = microhttpd.partial_dependency(compile_args: true, includes: true)
endif
