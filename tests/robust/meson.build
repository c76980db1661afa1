suites += {'properties': files('circuits.c', 'locale.c', 'mechanisms.c', 'properties.c', 'sizes.c')}
suites += {'failures': files('failures.c', 'mishap.c', 'ordeal.c')}
suites += {'kills': files('kills.c')}

wrapped = [
  'sinew_take', 'sinew_take_or_null',
  'sinew_take_aligned', 'sinew_copy_text', 'sinew_duplicate', 'sinew_make_room', 'sinew_print',
  'sinew_register_type', 'mmap64', 'mremap', 'munmap', 'pthread_create', 'pthread_join',
  'open64', 'openat64', 'mkdirat', 'renameat', 'fstat64', 'ftruncate64', 'fdopen',
  'read', 'pread64', 'write', 'pwrite64', 'dup', 'close', 'fsync', 'fdatasync',
]
suite_link_arguments = {'failures': ['-Wl,--wrap=' + ',--wrap='.join(wrapped)], 'kills': ['-Wl,--wrap=pwrite64']}
# It spares other libraries' allocations, which it knows by their files.
suite_dependencies = {'failures': shared_dependencies}
