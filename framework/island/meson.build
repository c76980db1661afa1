library_sources += files('batch.c', 'extract.c', 'extract_triggers.c', 'fixtures.c', 'needs.c', 'parts.c', 'track.c')
