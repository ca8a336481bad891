sources = [builtin_config]
foreach folder : ['util', 'counter', 'host', 'process', 'tables',
                  'model', 'config', 'collect', 'store',
                  'profile', 'doctor', 'view', 'output', 'pipeline', 'stat', 'compare',
                  'serve', 'tui', 'cli']
  subdir(folder)
endforeach

core = static_library('core', sources, library_sources,
  include_directories: includes,
  dependencies: libraries)

cli = static_library('cli', cli_sources,
  include_directories: includes,
  dependencies: libraries)

subdir('libptop')
