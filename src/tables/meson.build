sources += files('import.c', 'mapfile.c', 'source.c')

# Both libraries are loaded on first use, which only `ptop tables import` makes.
jansson = dependency('jansson', required: get_option('jansson'))
if jansson.found()
  libraries += jansson.partial_dependency(compile_args: true).as_system()
  sources += files('record.c', 'records.c')
else
  sources += files('records_absent.c')
endif

libarchive = dependency('libarchive', required: get_option('libarchive'))
if libarchive.found()
  libraries += libarchive.partial_dependency(compile_args: true).as_system()
  sources += files('archive.c')
else
  sources += files('archive_absent.c')
endif
