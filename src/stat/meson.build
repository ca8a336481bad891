sources += files(
  'conditions.c', 'control.c', 'derived.c', 'iostat.c', 'lines.c', 'regroup.c', 'report.c', 'run.c',
  'selection.c', 'smi.c', 'tally.c', 'topdown.c')
sources += files('metric_names.c')
