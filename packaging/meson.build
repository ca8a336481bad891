# The manual pages are made from docs/, so that each fact is written once.
pages = [
  ['ptop', '1', 'monitor CPU performance counters',
   ['monitor', 'processes', 'header', 'sockets', 'functions', 'screens', 'topdown', 'time', 'output', 'engines']],
  ['ptop-doctor', '1', 'say which counters work, and how to get the rest', ['doctor', 'platforms', 'install']],
  ['ptop-list', '1', 'event names, and which of them count', ['events']],
  ['ptop-tables', '1', 'import the events and metrics of perf for this CPU', ['tables']],
  ['ptop-stat', '1', 'count a command, processes, CPUs or cgroups', ['stat']],
  ['ptop-compare', '1', 'say whether one command is faster than another, and why', ['compare']],
  ['ptop-profile', '1', 'find the functions in which an event happens', ['profile', 'symbols']],
  ['ptop-record', '1', 'keep frames, and replay them', ['recording']],
  ['ptop-serve', '1', 'export counts to Prometheus', ['prometheus']],
  ['libptop', '3', 'count CPU events from inside a program', ['library']],
  ['ptop.ini', '5', 'groups, metrics and screens of ptop', ['configuration', 'alerts']],
  ['ptop-recording', '5', 'the format of the files that ptop record writes', ['recording-format']],
]
other_names = {'ptop-config.1': 'man5/ptop.ini.5', 'ptop-replay.1': 'man1/ptop-record.1'}

if find_program('lowdown', required: get_option('man'), native: true).found()
  foreach page : pages
    sources = []
    foreach name : page[3]
      sources += files('../docs' / name + '.md')
    endforeach
    custom_target(page[0] + '.' + page[1],
      input: sources,
      output: page[0] + '.' + page[1],
      command: [find_program('man-page'), page[0], page[1], page[2], meson.project_version(),
                '@INPUT@'],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page[1])
  endforeach
  foreach name, page : other_names
    configure_file(output: name, command: ['echo', '.so', page], capture: true,
      install_dir: get_option('mandir') / 'man1')
  endforeach
endif

datadir = get_option('datadir')
install_data('ptop.bash', rename: 'ptop', install_dir: datadir / 'bash-completion/completions')
install_data('ptop.zsh', rename: '_ptop', install_dir: datadir / 'zsh/site-functions')
install_data('../config/ptop.ini', install_dir: datadir / 'doc/ptop/examples')
install_data('../LICENSE', 'copyright', install_dir: datadir / 'doc/ptop')
install_data('../config/ptop.service', '../config/ptop-record.service',
  '../config/prometheus-rules.yml',
  '../config/prometheus-alerts.yml',
  install_dir: datadir / 'doc/ptop/examples')
