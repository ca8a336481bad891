/* The same known work, counted by `perf stat`. */
#pragma once

#include "doctor/trial.h"

/*
 * The trial must be on one CPU, with one copy. The error never quotes perf, whose messages may
 * name paths and users.
 */
bool perf_trial_run(const struct trial *trial, struct worker *worker, struct trial_result *result,
		    struct error *error);
