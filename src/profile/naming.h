/* From locations to a profile's functions and frames, with notes on the names that are missing. */
#pragma once

#include "profile/histogram.h"
#include "profile/result.h"

typedef VEC(const struct stack_frame *) frame_list;

struct naming;

/* Has the symbols and the lines of the histograms' locations read, or starts threads to. */
struct naming *naming_begin(struct objects *objects, const struct stack_histogram *histograms,
			    size_t count, struct profile *profile);

/* Sets `frames` to the stack's, and adds those that are new to the profile. */
void naming_frames(struct naming *naming, const struct stack *stack, frame_list *frames);

/* The profile's one copy of a text. */
const char *naming_text(struct naming *naming, const char *text);

/* Adds the notes, so the profile must have been totalled. */
void naming_end(struct naming *naming);
