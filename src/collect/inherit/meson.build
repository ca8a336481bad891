sources += files(
  'engine.c', 'row_name.c', 'setup.c', 'target.c')
