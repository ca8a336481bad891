sources += files(
  'births.c', 'budget.c', 'cgroup_events.c', 'cgroup_waits.c', 'discovery.c', 'engine.c',
  'process.c', 'remainder.c', 'thread.c', 'thread_state.c', 'wait_estimate.c', 'wait_sampler.c')
