sources += files('engine.c', 'setup.c', 'target.c')
