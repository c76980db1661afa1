library_sources += files('files.c', 'linearize.c', 'matrices.c', 'ports.c')

# LAPACK is loaded when modes are wanted, so the build only makes sure that there is one.
if cc.find_library('lapack', required: get_option('lapack')).found()
  library_arguments += '-DSINEW_LAPACK_LIBRARY="liblapack.so.3"'
endif
