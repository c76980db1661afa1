# A project that has sinew as a subproject, for .ci/packages.
project('parent', 'c')
executable('parent', 'main.c', dependencies: dependency('sinew', fallback: 'sinew'), install: true)
