sources += files(
  'about.c', 'batch.c', 'monitor.c', 'player.c', 'printer.c', 'record_file.c', 'replan.c')
