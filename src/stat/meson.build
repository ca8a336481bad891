sources += files('derived.c', 'report.c', 'run.c', 'selection.c', 'tally.c')
