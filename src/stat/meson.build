sources += files(
  'derived.c', 'report.c', 'results.c', 'run.c', 'selection.c', 'tally.c')
