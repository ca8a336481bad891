zstd = dependency('libzstd', version: '>= 1.4', required: get_option('zstd'))
libraries += zstd
sources += files(zstd.found() ? 'compressor.c' : 'compressor_absent.c')
sources += files(
  'alert_codec.c', 'byte_store.c', 'cgroup_codec.c', 'codec.c', 'folder.c', 'folder_writer.c',
  'input.c', 'keep.c',
  'part.c', 'payload.c', 'plan_codec.c', 'record.c', 'recorder.c', 'recording.c', 'retention.c',
  'sample_codec.c', 'summary_codec.c', 'syncer.c', 'task_codec.c', 'wire.c', 'words.c')
