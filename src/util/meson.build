# These never abort, so libptop can use them.
library_sources = files('cpuset.c', 'error.c', 'file.c', 'suggest.c', 'text.c')

sources += files(
  'alloc.c', 'message.c', 'page.c', 'pattern.c', 'utf8.c')
sources += files('whole_file.c')
