/* `ptop stat`: each run is a pipeline from the inherit engine to a sink that sums and prints. */
#pragma once

#include "stat/options.h"

/* Gives the status to exit with. */
int stat_run(struct stat_options *options);
