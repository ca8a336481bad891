sources += files(
  'screen_buffer.c', 'keys.c', 'pen.c', 'terminal.c', 'theme.c', 'topdown_counting.c', 'tui.c',
  'live_screen.c', 'playback.c', 'remembered.c', 'replay_screen.c', 'screen_edits.c', 'rewind.c', 'sampling.c')
sources += files('task_control.c', 'terminal_output.c')

subdir('widgets')
subdir('pages')
sources += files('finder.c', 'history_file.c')
