/* `ptop serve`: the monitor, with a sink that sums its frames into pages for Prometheus. */
#pragma once

#include "pipeline/options.h"

/* Gives the status to exit with. */
int serve_run(struct options *options);
