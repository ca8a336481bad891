cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

# Never under a sanitizer, whose own page faults and threads would spoil the known counts.
executable('workload', 'workload/workload.c',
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

executable('on-terminal', 'workload/on_terminal.c',
  dependencies: cc.find_library('util', required: false))

foreach name : ['check', 'compare', 'count', 'estimate', 'formula', 'cumulative', 'pattern', 'model', 'pipeline',
                'statistics', 'store', 'text', 'totals']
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

executable('stretch-recording', 'workload/stretch_recording.c',
  include_directories: includes,
  link_whole: simulated_pmu,
  link_with: core,
  dependencies: libraries)

subdir('lab')
subdir('library')
subdir('profile')
subdir('fuzz')
