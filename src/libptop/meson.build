# libptop is the public functions in this folder, over `library_sources` from counter and util.
library_dependencies = [dependency('threads'), cc.find_library('pfm')]

# Without the system calls, so that tests can put the simulated PMU under it.
library_body = static_library('ptop-body',
  library_sources, 'handle.c', 'no_tables.c', 'read.c', 'registers.c', 'sampling.c',
  include_directories: includes,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  c_args: '-fno-lto', # objcopy cannot hide symbols in the compiler's own format
  pic: true)

library_whole = static_library('ptop-whole', kernel_source,
  objects: library_body.extract_all_objects(recursive: false),
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
  c_args: '-fno-lto',
  pic: true)

version_script = meson.current_source_dir() / 'libptop.map'
libptop = shared_library('ptop',
  link_whole: library_whole,
  link_args: '-Wl,--version-script=' + version_script,
  link_depends: version_script,
  dependencies: library_dependencies,
  version: meson.project_version(),
  soversion: 0,
  install: true)

custom_target('libptop.a',
  input: library_whole,
  output: 'libptop.a',
  command: [find_program('../../scripts/seal-archive'), '@INPUT@', '@OUTPUT@', cc.cmd_array()],
  install: true,
  install_dir: get_option('libdir'))

install_headers('../../include/ptop/ptop.h', '../../include/ptop/status.h', subdir: 'ptop')

import('pkgconfig').generate(
  name: 'ptop',
  description: 'Count CPU events from inside a program',
  libraries: ['-L${libdir}', '-lptop'],
  libraries_private: ['-lpfm', '-pthread'])
