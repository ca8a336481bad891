/* Which tasks to sample, to find the code behind a row. */
#pragma once

#include "model/frame.h"
#include "profile/sample_source.h"

/* Sets the request's target. Returns why the row cannot be sampled, or NULL. */
const char *sample_target_of(const struct frame *frame, const struct row *row,
			     struct sample_source_request *request);
