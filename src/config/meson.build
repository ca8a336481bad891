sources += files(
  'alerts.c', 'binder.c', 'config.c', 'document.c', 'load.c', 'packer.c', 'planner.c', 'reader.c',
  'saved.c', 'state_file.c',
  'root_file.c', 'screen_use.c', 'text_file.c', 'topdown.c', 'values.c')
sources += files('constants.c', 'imported.c', 'recorded_metrics.c', 'table_metrics.c')
