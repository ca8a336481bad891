test('libptop on the kernel', executable('library-kernel', 'kernel_test.c',
  include_directories: includes,
  link_with: libptop,
  dependencies: [cmocka, dependency('threads')]))

# Linked statically, so that the lab can run it too.
test('the sampler on the kernel', executable('library-sampler', 'sampler_test.c',
  include_directories: includes,
  link_with: library_whole,
  dependencies: [cmocka, library_dependencies]))

# The simulator borrows the program's helpers, so `core` comes after the library's own objects.
test('libptop on the simulated PMU', executable('library-sim', 'sim_test.c',
  include_directories: [includes, include_directories('..')],
  link_whole: [library_body, simulated_pmu],
  link_with: core,
  dependencies: [cmocka, libraries]))

# For the lab, which has a PMU and no shared libptop on its path.
executable('library-pmu', 'pmu_test.c',
  include_directories: includes,
  link_with: library_whole,
  dependencies: [cmocka, library_dependencies])

executable('read-cost', 'read_cost.c', include_directories: includes, link_with: libptop)

# Built here too, for the compiler's warnings and the linters.
foreach example : ['block', 'command', 'phases', 'samples']
  executable('example-' + example, '../../docs/examples' / example + '.c',
    include_directories: includes,
    link_with: library_whole,
    dependencies: library_dependencies)
endforeach
