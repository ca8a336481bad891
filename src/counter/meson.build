# libptop: this folder, the parts of util that never abort, and the public functions in library.
library_dependencies = [dependency('threads'), cc.find_library('pfm')]

# Without the system calls, so that tests can put the simulated PMU under it.
library_body = static_library('ptop-body',
  'cgroup_dir.c', 'count.c', 'event.c', 'event_arm.c',
  'event_breakpoint.c', 'event_generic.c', 'event_list.c',
  'event_native.c', 'event_sysfs.c', 'event_tracepoint.c', 'group.c', 'member.c', 'online.c',
  'pmu.c', 'pool.c', 'refusal.c', 'residency.c',
  'ring.c', 'ring_record.c', 'sampler.c', 'sampler_forms.c', 'sampler_read.c',
  '../library/handle.c', '../library/read.c', '../library/registers.c', '../library/request.c',
  '../library/sampling.c',
  '../util/cpuset.c', '../util/error.c', '../util/file.c', '../util/suggest.c', '../util/text.c',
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

version_script = meson.current_source_dir() / '../library/libptop.map'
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
