cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

# Never under a sanitizer, whose own page faults and threads would spoil the known counts.
executable('workload', 'workload/workload.c',
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none'])

executable('waiter', 'workload/waiter.c',
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none'])

simulated_pmu = static_library('simulated-pmu', 'sim/pmu.c', 'sim/scenario.c',
  include_directories: includes)

executable('ptop-sim', 'sim/clock.c',
  include_directories: includes,
  link_args: '-Wl,--wrap=clock_gettime',
  link_whole: [cli, simulated_pmu],
  link_with: core,
  dependencies: libraries)

wraps = []
foreach call : ['counter_open', 'counter_open_cgroup', 'counter_read', 'counter_enable', 'ring_map',
                'ring_join']
  wraps += '-Wl,--wrap=kernel_' + call
endforeach
foreach name, seam : {'ptop-faulty': [kernel_source, []], 'ptop-faulty-sim': [[], simulated_pmu]}
  executable(name, 'sim/faults.c', seam[0],
    include_directories: includes,
    link_whole: [cli, seam[1]],
    link_with: core,
    link_args: wraps,
    dependencies: libraries)
endforeach

renames = ['-Dkernel_root=host_root']
foreach call : ['counter_open_cgroup', 'counter_filter', 'counter_map', 'counter_unmap',
                'counter_set_period']
  renames += '-Dkernel_@0@=host_@0@'.format(call)
endforeach
wraps = ['-Wl,--wrap=ring_record_parse', '-Wl,--wrap=clock_gettime']
foreach call : ['counter_open', 'counter_read', 'counter_enable', 'counter_close', 'ring_map',
                'ring_unmap', 'ring_join']
  renames += '-Dkernel_@0@=host_@0@'.format(call)
  wraps += '-Wl,--wrap=kernel_' + call
endforeach
executable('ptop-sim-sampling', 'sim/clock.c', 'sim/sampling.c',
  include_directories: includes,
  link_args: wraps,
  link_whole: [cli, simulated_pmu],
  link_with: [core, static_library('host-kernel', kernel_source, c_args: renames,
                                   include_directories: includes)],
  dependencies: libraries)

executable('on-terminal', 'workload/on_terminal.c',
  dependencies: cc.find_library('util', required: false))

foreach name : ['check', 'command_text', 'compare', 'count', 'estimate', 'flame', 'formula', 'cumulative', 'pattern', 'model', 'pipeline',
                'listing', 'rules', 'series', 'statistics', 'store', 'text', 'topdown', 'totals', 'wait_estimate']
  test(name, executable(name + '-test', 'unit' / name + '_test.c',
    include_directories: includes,
    link_whole: simulated_pmu,
    link_with: core,
    dependencies: [libraries, cmocka]))
endforeach

executable('event-attrs', 'unit/event_attrs.c',
  include_directories: includes,
  link_whole: simulated_pmu,
  link_with: core,
  dependencies: libraries)

foreach verb : ['stretch', 'repeat']
  executable(verb + '-recording', 'workload' / verb + '_recording.c',
    include_directories: includes,
    link_whole: simulated_pmu,
    link_with: core,
    dependencies: libraries)
endforeach

subdir('lab')
subdir('library')
subdir('profile')
subdir('fuzz')
