libevent = dependency('libevent', version: '>= 2.1', required: get_option('libevent'))
libraries += libevent
sources += files(libevent.found() ? 'http.c' : 'http_absent.c')
sources += files(
  'cumulative.c', 'prometheus.c', 'publisher.c', 'serve.c')
