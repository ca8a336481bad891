sources += files(
  'dialog.c', 'footer.c', 'functions_pane.c', 'graph.c', 'header.c', 'help.c', 'meters.c',
  'pager.c', 'table.c', 'timeline.c')
