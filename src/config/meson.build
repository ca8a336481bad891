sources += files(
  'binder.c', 'check.c', 'config.c', 'document.c', 'planner.c', 'reader.c', 'text_file.c',
  'values.c')
