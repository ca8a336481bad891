sources += files(
  'budget_bar.c', 'dialog.c', 'footer.c', 'functions_pane.c', 'graph.c', 'header.c', 'help.c',
  'load_bar.c', 'meters.c', 'pager.c', 'system_line.c', 'table.c', 'timeline.c', 'topdown_tree.c')
sources += files(
  'call_lines.c', 'flame_graph.c', 'function_list.c', 'pane_rows.c', 'source_view.c')
sources += files('command_cell.c', 'help_keys.c', 'menu.c', 'screen_text.c', 'task_dialogs.c', 'task_keys.c')
sources += files('profile_heading.c')
sources += files('time_graph.c')
