# The system calls stand apart, so that tests can link a simulated PMU in their place.
kernel_source = files('kernel.c')

library_sources += files(
  'cgroup_dir.c', 'count.c', 'event.c', 'event_arm.c', 'event_breakpoint.c', 'event_generic.c',
  'event_list.c', 'event_native.c', 'event_sysfs.c', 'event_tracepoint.c', 'group.c', 'member.c',
  'online.c', 'pmu.c', 'pool.c', 'refusal.c', 'residency.c', 'ring.c', 'ring_record.c',
  'sampler.c', 'sampler_config.c')

sources += files('known_work.c', 'libpfm_loader.c', 'probe.c', 'probe_switch.c', 'probe_wakeup.c')
sources += files('cpu_id.c', 'event_table.c', 'table_file.c', 'tables.c')
