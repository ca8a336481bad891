cli_sources = files(
  'cli.c', 'compare_command.c',
  'config_command.c', 'doctor_command.c', 'list_command.c', 'main.c',
  'monitor_command.c', 'options.c', 'profile_command.c', 'replay_command.c',
  'serve_command.c', 'stat_command.c', 'tables_command.c')
