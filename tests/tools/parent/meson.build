# A project that has sinew as a subproject, for .ci/subproject.
project('parent', 'c')
executable('parent', 'main.c', dependencies: dependency('sinew', fallback: 'sinew'), install: true)
