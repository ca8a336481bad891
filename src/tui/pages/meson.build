sources += files('counters.c', 'detail.c', 'lists.c', 'reader.c')
