sources += files(
  'births.c', 'budget.c', 'cgroup_events.c', 'discovery.c', 'engine.c', 'followed_tasks.c',
  'process.c', 'remainder.c', 'thread.c')
