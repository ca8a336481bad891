sources += files(
  'about.c', 'alert_actions.c', 'alert_search.c', 'findings.c', 'monitor.c', 'offers.c',
  'pipeline.c', 'printer.c', 'record_file.c', 'replan.c', 'replay.c', 'replay_source.c')
