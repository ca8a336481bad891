sources += files(
  'field.c', 'figures.c', 'firing.c', 'formula.c', 'rules.c', 'frame.c', 'model.c', 'plan.c', 'rollup.c', 'statistics.c', 'tick.c',
  'totals.c', 'waits.c')
