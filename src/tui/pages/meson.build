sources += files('counters.c', 'detail.c', 'functions.c', 'lists.c', 'reader.c', 'setup.c', 'topdown.c')
sources += files('alerts.c')
sources += files('members.c')
