library_sources += files(
  'batch.c', 'extract.c', 'extract_triggers.c', 'fixtures.c', 'ghosts.c', 'needs.c', 'parts.c', 'patches.c', 'track.c',
)
