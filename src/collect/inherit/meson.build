sources += files(
  'engine.c', 'inputs.c', 'setup.c', 'target.c')
