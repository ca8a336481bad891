subdir('inherit')
subdir('switch')
subdir('task')
sources += files(
  'cgroup_inputs.c', 'cgroups.c', 'collector.c', 'counter_set.c', 'cpus.c', 'health.c', 'split.c', 'target_groups.c',
  'quotas.c', 'task_bytes.c', 'task_fields.c', 'turns.c')
