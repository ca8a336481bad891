/* Prometheus's text format. Dashboards depend on these names, so none may change. */
#pragma once

#include <stdio.h>

#include "serve/cumulative.h"

/* The frame is the latest that the cumulative was given. */
void print_prometheus(FILE *out, const struct cumulative *cumulative, const struct frame *frame);
