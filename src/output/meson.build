sources += files(
  'doctor_json.c', 'escape.c', 'frames_csv.c', 'frames_json.c', 'frames_table.c', 'json.c',
  'perf_pipe.c', 'perf_stat.c', 'profile_folded.c', 'profile_json.c', 'profile_table.c',
  'prose.c')
