/* What each thread did on one CPU, for the ticks in which the switch engine was asked for that. */
#pragma once

#include "model/rollup.h"

/* Fills the frame's `on_cpu` from the tick. `sums` holds the rows' figures until the next call. */
void on_cpu_sum(struct rollup *sums, struct frame *frame, const struct tick *tick);
