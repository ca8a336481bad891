zstd = dependency('libzstd', version: '>= 1.4', required: get_option('zstd'))

store_sources = files(
  'codec.c', 'payload.c', 'plan_codec.c', 'record.c', 'recorder.c', 'recording.c',
  'sample_codec.c', 'tape.c', 'task_codec.c', 'wire.c', 'words.c',
  zstd.found() ? 'packer.c' : 'packer_absent.c')
libraries += zstd
