sources += files(
  'counting.c', 'derived.c', 'inputs.c', 'report.c', 'results.c', 'rows.c', 'run.c',
  'selection.c', 'setup.c', 'site.c', 'stopped.c', 'tally.c')
