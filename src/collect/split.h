/* Splits a group that opens and never runs, keeping each ratio's events together. */
#pragma once

#include "collect/watch.h"

/* Sets the parts of every group's members. The core's counters must be free. */
void split_groups(struct counter_set *set);
