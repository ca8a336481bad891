sources += files(
  'cgroup_limits.c', 'cgroup_tree.c', 'cpu_model.c', 'facts.c', 'load.c', 'proc.c', 'socket.c',
  'system.c', 'users.c')
sources += files('scheduling.c')
