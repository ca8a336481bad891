sources += files(
  'capture.c', 'child.c', 'descriptors.c', 'launcher.c', 'privilege.c', 'signals.c')
