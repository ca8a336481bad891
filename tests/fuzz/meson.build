subdir('elf-seeds')

foreach name : ['alerts', 'config', 'elf', 'events', 'formula', 'host', 'recording', 'ring', 'symbols',
               'unwind', 'dwarf', 'jitdump', 'tables']
  # Always compiled, for the warnings and the linters; only clang can link them.
  target = static_library('fuzz-' + name, name + '.c',
    c_args: '-DFUZZ_MACHINE="@0@"'.format(meson.current_source_dir() / 'machine'),
    include_directories: includes,
    dependencies: libraries)
  if get_option('fuzz')
    executable(name,
      link_whole: [target, simulated_pmu],
      link_with: [cli, core],
      link_depends: name in ['dwarf', 'elf', 'unwind'] ? elf_seeds : [],
      link_args: '-fsanitize=fuzzer',
      dependencies: libraries)
  endif
endforeach
