/* The warm-up and the measured rounds. Each run is one run of `ptop stat`. */
#pragma once

#include "compare/runner.h"
#include "stat/tally.h"

/* `counted` is the options that the tally's setup was made from. Its command is changed. */
enum turn_end timing_run(struct runner *runner, struct stat_options *counted, struct tally *tally);
