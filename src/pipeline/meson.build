sources += files(
  'alert_actions.c', 'alert_search.c',
  'about.c', 'findings.c', 'monitor.c', 'pipeline.c', 'printer.c', 'record_file.c', 'replan.c',
  'replay.c', 'replay_source.c')
