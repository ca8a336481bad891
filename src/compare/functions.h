/* Finds the functions whose CPU time changed, from further rounds in which each run is sampled. */
#pragma once

#include "compare/runner.h"

/* Fills each side's `functions`, largest change first. */
enum turn_end functions_run(struct runner *runner);
