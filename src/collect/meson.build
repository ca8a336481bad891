subdir('inherit')
subdir('switch')
subdir('task')
sources += files(
  'cgroups.c', 'collector.c', 'counter_set.c', 'cpus.c', 'health.c', 'split.c', 'target_groups.c',
  'quotas.c', 'turns.c')
