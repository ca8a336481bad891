libevent = dependency('libevent', version: '>= 2.1', required: get_option('libevent'))

serve_sources = files('prometheus.c', libevent.found() ? 'http.c' : 'http_absent.c')
libraries += libevent
