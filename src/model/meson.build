sources += files(
  'field.c', 'figures.c', 'firing.c', 'formula.c', 'formula_parse.c', 'formula_rewrite.c',
  'frame.c', 'model.c', 'plan.c', 'rollup.c',
  'rules.c', 'sockets.c', 'statistics.c', 'tick.c', 'topdown.c', 'totals.c', 'waits.c')
sources += files('branches.c', 'on_cpu.c', 'process_totals.c')
sources += files('column_total.c', 'span_summary.c')
