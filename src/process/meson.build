sources += files(
  'capture.c', 'child.c', 'privilege.c', 'signals.c')
