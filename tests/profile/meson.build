executable('hot-spots', '../workload/hot_spots.c',
  c_args: '-fno-omit-frame-pointer',
  dependencies: [dependency('threads'), cc.find_library('dl', required: false)],
  override_options: ['b_sanitize=none', 'optimization=2', 'b_coverage=false'])

foreach name, flag : {'known-waits': '-fomit-frame-pointer',
                      'known-waits-fp': '-fno-omit-frame-pointer'}
  executable(name, '../workload/known_waits.c',
    c_args: flag,
    dependencies: dependency('threads'),
    override_options: ['b_sanitize=none', 'optimization=2', 'b_coverage=false'])
endforeach

test('profile', executable('profile-test', 'parts_test.c',
  include_directories: includes,
  link_whole: simulated_pmu,
  link_with: core,
  dependencies: [libraries, cmocka]))

executable('ptop-clock-pmu', 'clock_pmu.c', kernel_source,
  include_directories: includes,
  link_whole: cli,
  link_with: core,
  link_args: ['-Wl,--wrap=kernel_counter_open', '-Wl,--wrap=kernel_root'],
  dependencies: libraries)

foreach name, flag : {'stacks': '-fomit-frame-pointer', 'stacks-fp': '-fno-omit-frame-pointer'}
  executable(name, '../workload/stacks.c',
    c_args: [flag, '-fno-optimize-sibling-calls'],
    dependencies: dependency('threads'),
    override_options: ['b_sanitize=none', 'optimization=2', 'b_coverage=false'])
endforeach

test('stacks', executable('stacks-test', 'stacks_test.c',
  include_directories: includes,
  link_whole: simulated_pmu,
  link_with: core,
  dependencies: [libraries, cmocka]))

executable('annotate', 'annotate.c', kernel_source,
  include_directories: includes,
  link_with: core,
  dependencies: libraries)
