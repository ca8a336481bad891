/* Which event to sample, to find the code behind a column. */
#pragma once

#include "model/frame.h"

typedef VEC(const char *) event_names;

/* Returns the name of the column's counter, or cycles or cpu-clock if it has none to sample. */
const char *sample_choice_for(const struct frame *frame, struct ref column, bool counts_cycles);

/* Lists cycles or cpu-clock, then the events of the tasks' columns, then page-faults. */
void sample_choices(const struct frame *frame, bool counts_cycles, event_names *names);
