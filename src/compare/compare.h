/* `ptop compare`: it runs the rounds, and prints what they show. */
#pragma once

#include "compare/options.h"

/* Gives the status to exit with. */
int compare_run(struct compare_options *options);
