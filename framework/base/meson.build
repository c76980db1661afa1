library_sources += files(
  'archive.c', 'arena.c', 'components.c', 'fault.c', 'files.c', 'folder.c', 'glossary.c', 'input.c', 'library.c',
  'lock.c', 'machine.c',
  'names.c', 'number.cpp', 'output.c', 'pace.c', 'pool.c', 'replace.c', 'skyline.c', 'sort.c', 'suggest.c', 'text.c',
)

if get_option('poison')
  library_arguments += ['-DSINEW_POISON', '-ftrivial-auto-var-init=pattern']
endif
