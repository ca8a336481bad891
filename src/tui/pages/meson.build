sources += files('detail.c', 'lists.c')
