/* Serves the latest page of metrics over HTTP. It knows nothing of counters. */
#pragma once

#include "util/error.h"

#define HTTP_MISSING \
	"`ptop serve` needs libevent, and this ptop was built without it (install it, and build again)"

#define HTTP_MAX_DESCRIPTORS 256 /* the limit under which the server must run */

extern const bool http_is_built;

/* Answers on a listening socket until the pipe `pages` closes. Each page ends in a zero byte. */
bool http_serve(int listener, int pages, struct error *error);
