library_sources += files('fit.c', 'records.c', 'student.c')

# CMinpack is loaded when a fit needs it, so the library takes only its header.
features += {'cminpack': dependency('cminpack', method: 'pkg-config', required: get_option('cminpack')).found()}
if features['cminpack']
  library_parts += {'cminpack': {'sources': files('squares.c'), 'headers': ['cminpack']}}
else
  library_sources += files('squares_absent.c')
endif
