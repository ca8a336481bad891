sources += files(
  'about.c', 'alert_actions.c', 'alert_search.c', 'catalog.c', 'findings.c', 'monitor.c', 'offers.c',
  'pipeline.c', 'printer.c', 'record_file.c', 'replan.c', 'replay.c', 'replay_source.c')
sources += files('name_search.c', 'replay_peaks.c', 'replay_save.c', 'series_loader.c', 'tick_filter.c')
