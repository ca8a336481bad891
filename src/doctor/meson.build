sources += files(
  'availability.c', 'check.c', 'diagnosis.c', 'examination.c', 'findings.c', 'monitor_path.c',
  'perf_trial.c', 'platform.c', 'report.c', 'trial.c', 'verification.c', 'verification_report.c',
  'worker.c')
