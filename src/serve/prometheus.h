/* Prometheus's text format. Dashboards depend on these names, so none may change. */
#pragma once

#include <stdio.h>

#include "serve/cumulative.h"

/* `frame` must be the latest frame that was added to `cumulative`. */
void print_prometheus(FILE *out, const struct cumulative *cumulative, const struct frame *frame);
