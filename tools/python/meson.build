# The build folder gets a package that works with this folder on PYTHONPATH. Only a wheel installs it.
wanted = for_wheel ? true : get_option('python').disable_auto_if(meson.is_subproject())
python = import('python').find_installation(required: wanted)
python_headers = python.found() ? python.dependency(version: '>=3.11', required: wanted) : dependency('', required: false)
has_python = python_headers.found()
if has_python
  extension_sources = [
    files('arrays.c', 'calls.c', 'fit.c', 'linear.c', 'module.c', 'requests.c', 'runs.c', 'sweep.c', 'variables.c'),
    has_viewer ? files('replay.c') : files('replay_absent.c'),
  ]
  exports = files('exports.map')
  exports_path = meson.current_source_dir() / 'exports.map'
  subdir('sinew')
endif
