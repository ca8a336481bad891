/* Which event to sample, to find the code behind a column. */
#pragma once

#include "model/frame.h"

typedef VEC(const char *) event_names;

/* This choice is no event: it stands for the stacks in which threads wait. */
#define OFF_CPU_CHOICE "off-cpu"

/* Returns the column's counter, off-cpu for a column of waits, or else cycles or cpu-clock. */
const char *sample_choice_for(const struct frame *frame, struct ref column, bool counts_cycles);

/* Lists cycles or cpu-clock, then the events of the tasks' columns, then page-faults and off-cpu.
 */
void sample_choices(const struct frame *frame, bool counts_cycles, event_names *names);
