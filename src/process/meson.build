sources += files(
  'capture.c', 'child.c', 'descriptors.c', 'privilege.c', 'signals.c')
