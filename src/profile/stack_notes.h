/* Says how far a profile's stacks can be trusted. */
#pragma once

#include "profile/histogram.h"
#include "profile/result.h"

/* Sets `whole_stacks`, and adds notes on stacks that are cut or merged. */
void stack_notes_add(struct profile *profile, const struct stack_histogram *histograms,
		     size_t count);
