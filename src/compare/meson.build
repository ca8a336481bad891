sources += files(
  'causes.c', 'compare.c', 'functions.c', 'report_json.c', 'report_text.c', 'result.c', 'runner.c',
  'timing.c')
