if host_machine.cpu_family() == 'x86_64'
  executable('lab-load', 'load.c',
    include_directories: includes,
    link_with: library_whole,
    dependencies: [library_dependencies, dependency('threads')])

  # x86-lab compiles its own. This one is for the compiler's warnings and the linters.
  executable('has-helper', 'has_helper.c')
endif
