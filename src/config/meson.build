sources += files(
  'alerts.c', 'root_file.c', 'binder.c', 'config.c', 'document.c', 'load.c', 'planner.c',
  'reader.c', 'text_file.c',
  'topdown.c', 'values.c')
