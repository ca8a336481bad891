sources += files(
  'browse.c', 'detail.c', 'dialog.c', 'footer.c', 'functions.c', 'functions_keys.c', 'graph.c',
  'header.c', 'help.c', 'input.c', 'live_screen.c', 'menu.c', 'meters.c', 'pager.c', 'pen.c',
  'playback.c', 'replay_screen.c', 'rewind.c', 'sampling.c', 'table.c', 'terminal.c', 'theme.c',
  'timeline.c', 'tui.c')
