# The page is bundled by esbuild, from the packages that `npm ci` puts here, and embedded in the command.
wanted = get_option('viewer').require(
  import('fs').is_dir('node_modules/esbuild'),
  error_message: 'run "npm ci" in tools/viewer, or build with tools/dev',
)
node = find_program('node', required: wanted)
microhttpd = dependency('libmicrohttpd', version: '>=0.9.74', required: wanted)
has_viewer = node.found() and microhttpd.found()
summary('viewer', has_viewer, bool_yn: true)

viewer_sources = files('absent.c')
viewer_dependencies = []
if has_viewer
  viewer_sources = [
    files('describe.c', 'frame.c', 'pacing.c', 'pack.c', 'plots.c', 'protocol.c', 'replay.c', 'server.c',
          'session.c'),
    custom_target('page', output: 'page.c', depfile: 'page.d', input: 'bundle.js',
                  command: [node, '@INPUT@', '@OUTPUT@', '@DEPFILE@']),
  ]
  viewer_dependencies = microhttpd.partial_dependency(compile_args: true, includes: true)
endif
