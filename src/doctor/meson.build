sources += files(
  'availability.c', 'check.c', 'diagnosis.c', 'examination.c', 
  'perf_trial.c', 'platform.c', 'report.c', 'trial.c', 'verification.c',
  'worker.c')
