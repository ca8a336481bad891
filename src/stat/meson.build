sources += files('conditions.c', 'derived.c', 'report.c', 'run.c', 'selection.c', 'tally.c')
