library_sources += files('csv.c', 'tracker.c')

# HDF5 is loaded when a model asks for it, so the library takes only its headers, and learns here what to load.
hdf5 = dependency('hdf5-serial', 'hdf5', method: 'pkg-config', version: '>=1.10.7', required: get_option('hdf5'))
hdf5_path = ''
if hdf5.found() and meson.can_run_host_binaries()
  located = cc.run(
    '''#define _GNU_SOURCE
    #include <dlfcn.h>
    #include <hdf5.h>
    #include <stdio.h>
    int main(void) {
        Dl_info found;
        return H5open() < 0 || !dladdr(dlsym(RTLD_DEFAULT, "H5open"), &found) || fputs(found.dli_fname, stdout) < 0;
    }''',
    dependencies: [hdf5, library_dependencies],
    name: 'the path of libhdf5',
  )
  if located.compiled() and located.returncode() == 0
    hdf5_path = located.stdout()
  endif
endif
get_option('hdf5').require(hdf5_path != '', error_message: 'cannot find the shared HDF5 library')

features += {'hdf5': hdf5_path != ''}
if features['hdf5']
  library_parts += {'hdf5': {
    'sources': files('hdf5.c', 'hdf5_driver.c', 'hdf5_library.c'),
    'arguments': ['-DSINEW_HDF5_LIBRARY="@0@"'.format(hdf5_path)],
    'headers': [hdf5.name()],
  }}
else
  library_sources += files('hdf5_absent.c')
endif
