/* Serves the latest page of metrics over HTTP. It knows nothing of counters. */
#pragma once

#include "util/error.h"

#define HTTP_MISSING \
	"`ptop serve` needs libevent, and this ptop was built without it (install it, and build again)"

extern const bool http_is_built;

/* Answers on a listening socket until the pipe `pages` closes. Each page ends in a zero byte. */
bool http_serve(int listener, int pages, struct error *error);
