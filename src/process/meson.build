sources += files(
  'capture.c', 'child.c', 'descriptors.c', 'launcher.c', 'privilege.c', 'program.c', 'signals.c', 'words.c')
