suites += {'output': files('test_files.c', 'test_hdf5.c', 'test_number.c', 'test_replacing.c', 'test_tracker.c')}

# The HDF5 tests read their files back with h5py, and are skipped without it.
test_environment.set('SINEW_HAS_HDF5', (hdf5_path != '').to_string())
foreach candidate : ['/usr/bin/python3', 'python3']
  h5py_python = find_program(candidate, required: false)
  if h5py_python.found() and run_command(h5py_python, '-c', 'import h5py', check: false).returncode() == 0
    test_environment.set('SINEW_H5PY', h5py_python.full_path())
    break
  endif
endforeach
