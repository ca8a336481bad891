/* Which tasks to sample, to find the code behind a row. */
#pragma once

#include "model/frame.h"
#include "profile/sample_source.h"

/* Sets the request's target. Returns why the row cannot be sampled, or NULL. */
const char *sample_target_of(const struct frame *frame, const struct row *row,
			     struct sample_source_request *request);

struct busy_descendants {
	size_t processes;
	double percent; /* of one CPU */
};

/* Gives the descendants that ran in this frame, or none unless the process slept beside them. */
struct busy_descendants descendants_of_sleeper(const struct frame *frame, pid_t pid);
