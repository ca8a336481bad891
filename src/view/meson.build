sources += files(
  'alert_log.c', 'firing_text.c',
  'budget.c', 'cause.c',
  'call_tree.c', 'call_outline.c', 'flame.c', 'function_search.c', 'sample_target.c',
  'short_name.c',
  'baseline.c', 'recent.c',
  'cell.c', 'cgroup_name.c', 'datum.c', 'layout.c', 'listing.c', 'moment.c', 'profile_rows.c',
  'profile_text.c',
  'sample_choice.c', 'topdown_path.c', 'trends.c', 'verdict.c')
sources += files('peak_report.c', 'peaks.c', 'time_series.c')
sources += files('command_text.c', 'members.c', 'row_order.c', 'search.c', 'tags.c')
