sources += files(
  'field.c', 'figures.c', 'formula.c', 'frame.c', 'model.c', 'plan.c', 'rollup.c', 'statistics.c', 'tick.c',
  'totals.c', 'waits.c')
