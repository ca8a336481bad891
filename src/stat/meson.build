stat_sources = files(
  'counting.c', 'derived.c', 'inputs.c', 'results.c', 'rows.c', 'selection.c', 'setup.c', 'site.c',
  'tally.c',
  '../counter/cgroup_dir.c', '../counter/online.c', '../counter/refusal.c',
  '../output/perf_stat.c', '../output/perf_stat_table.c')
stat_cli_sources = files(
  '../cli/stat_command.c', '../cli/stat_options.c', '../cli/stat_report.c', '../cli/stat_run.c')
