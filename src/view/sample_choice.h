/* Which event to sample, to find the code behind a column. */
#pragma once

#include "model/frame.h"

typedef VEC(const char *) event_names;

/* One of the plan's counters by its name; for a column that has none, cycles or cpu-clock. */
const char *sample_choice_for(const struct frame *frame, struct ref column, bool counts_cycles);

/* Those of all the tasks' columns, each once, after the time's and before page-faults. */
void sample_choices(const struct frame *frame, bool counts_cycles, event_names *names);
