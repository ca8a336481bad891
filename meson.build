project('ptop', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPTOP_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion', '-Wshadow', '-Wformat=2', '-Wstrict-prototypes', '-Wmissing-prototypes',
    '-Wundef', '-Wvla', '-Wwrite-strings', '-Wdouble-promotion',
    '-Wno-missing-field-initializers', # members left out are meant to be zero
    '-Wno-format-truncation'),         # messages are meant to be cut to their buffers
  language: 'c')

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

cc.has_header('uthash.h', required: true)
cc.has_header('perfmon/pfmlib.h', required: true) # the program loads libpfm4 on first use
includes = include_directories('include', 'src')
libraries = [
  dependency('ncursesw'),
  dependency('inih'),
  dependency('threads'),
  dependency('zlib'),
  cc.find_library('dl', required: false),
  cc.find_library('m'),
]

embed = find_program('scripts/embed')

subdir('config')
subdir('src')

ptop = executable('ptop', kernel_source,
  include_directories: includes,
  link_whole: cli,
  link_with: core,
  link_args: '-Wl,-z,stack-size=8388608', # musl's threads get 128 KB, too little to demangle in
  dependencies: libraries,
  install: true)

subdir('packaging')

if not get_option('tests').disabled()
  subdir('tests')
endif
