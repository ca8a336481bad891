sources += files(
  'births.c', 'budget.c', 'cgroup_events.c', 'discovery.c', 'engine.c', 'process.c', 'remainder.c',
  'thread.c')
