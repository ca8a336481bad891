sources += files(
  'fired_json.c',
  'doctor_json.c', 'escape.c', 'frames_csv.c', 'frames_json.c', 'frames_table.c', 'json.c',
  'perf_pipe.c', 'perf_stat.c', 'profile_folded.c', 'profile_json.c', 'profile_pprof.c',
  'profile_svg.c', 'profile_table.c',
  'prose.c', 'result_file.c')

sources += custom_target('flame_graph_script',
  input: 'flame_graph.js',
  output: 'flame_graph_script.c',
  command: [embed, '--binary', 'flame_graph_script', '@INPUT@'],
  capture: true)
sources += files('peaks.c')
sources += files('new_file.c')
