# The system calls stand apart, so that tests can link a simulated PMU in their place.
kernel_source = files('counter/kernel.c')

subdir('collect/switch')
subdir('profile')
subdir('store')
subdir('output')

core = static_library('core', builtin_config, switch_sources, profile_sources, store_sources,
  serve_sources,
  'util/alloc.c', 'util/cpuset.c', 'util/error.c', 'util/file.c', 'util/page.c', 'util/suggest.c',
  'util/pattern.c', 'util/text.c', 'util/utf8.c',
  'counter/cgroup_dir.c', 'counter/count.c', 'counter/event.c', 'counter/event_arm.c',
  'counter/event_breakpoint.c',
  'counter/event_generic.c', 'counter/event_list.c', 'counter/event_native.c',
  'counter/event_sysfs.c', 'counter/event_tracepoint.c', 'counter/group.c', 'counter/member.c',
  'counter/online.c', 'counter/pmu.c', 'counter/pool.c', 'counter/refusal.c', 'counter/residency.c',
  'host/cgroup_tree.c', 'host/cpu_model.c', 'host/facts.c', 'host/load.c', 'host/proc.c',
  'host/users.c',
  'probe/probe.c', 'probe/switch_time.c', 'probe/wakeup.c', 'probe/work.c',
  'model/field.c', 'model/figures.c', 'model/formula.c', 'model/frame.c', 'model/model.c',
  'model/odometer.c', 'model/plan.c', 'model/rollup.c', 'model/tick.c', 'model/totals.c',
  'config/binder.c', 'config/check.c', 'config/config.c', 'config/document.c', 'config/planner.c',
  'config/reader.c', 'config/text_file.c', 'config/values.c',
  'collect/budget.c', 'collect/cgroup_events.c', 'collect/cgroups.c', 'collect/cpus.c',
  'collect/discovery.c', 'collect/health.c', 'collect/live.c', 'collect/process.c',
  'collect/remainder.c', 'collect/split.c', 'collect/task_engine.c', 'collect/thread.c',
  'collect/births.c', 'collect/turns.c', 'collect/watch.c',
  'doctor/availability.c', 'doctor/diagnosis.c', 'doctor/examination.c', 'doctor/platform.c',
  'doctor/check.c', 'doctor/monitor_path.c', 'doctor/perf_trial.c', 'doctor/report.c',
  'doctor/trial.c', 'doctor/verification.c', 'doctor/verification_report.c', 'doctor/worker.c',
  'stat/counting.c', 'stat/derived.c', 'stat/inputs.c', 'stat/results.c', 'stat/rows.c',
  'stat/selection.c', 'stat/setup.c', 'stat/site.c', 'stat/stopped.c', 'stat/tally.c',
  'view/cell.c', 'view/cgroup_name.c', 'view/datum.c', 'view/layout.c', 'view/listing.c',
  'view/moment.c', 'view/tree.c', 'view/trends.c', 'view/verdict.c',
  'output/doctor_json.c', 'output/frames_csv.c', 'output/frames_json.c', 'output/frames_table.c',
  'output/json.c', 'output/perf_stat.c', 'output/perf_stat_table.c',
  'tui/browse.c', 'tui/detail.c', 'tui/dialog.c', 'tui/footer.c', 'tui/graph.c', 'tui/header.c',
  'tui/help.c', 'tui/input.c', 'tui/menu.c', 'tui/meters.c', 'tui/pager.c', 'tui/pen.c',
  'tui/table.c', 'tui/terminal.c', 'tui/theme.c', 'tui/timeline.c', 'tui/tui.c',
  include_directories: includes,
  dependencies: libraries)

cli = static_library('cli', profile_cli_sources,
  'cli/batch.c', 'cli/capture.c', 'cli/child.c', 'cli/cli.c', 'cli/config_command.c',
  'cli/doctor_command.c', 'cli/findings.c', 'cli/interactive.c', 'cli/list_command.c',
  'cli/main.c', 'cli/monitor.c', 'cli/monitor_command.c', 'cli/options.c', 'cli/signals.c',
  'cli/privilege.c',
  'cli/about.c', 'cli/intake.c', 'cli/playback.c', 'cli/player.c', 'cli/printer.c',
  'cli/record_command.c', 'cli/record_file.c', 'cli/replan.c', 'cli/replay_command.c',
  'cli/replay_screen.c', 'cli/rewind.c', 'cli/publisher.c', 'cli/serve_command.c',
  'cli/stat_command.c', 'cli/stat_options.c', 'cli/stat_report.c', 'cli/stat_run.c',
  include_directories: includes,
  dependencies: libraries)
