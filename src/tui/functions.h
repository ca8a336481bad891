/* The drill-down's Functions pane: what it has open, and what it asks to have sampled. */
#pragma once

#include "model/frame.h"
#include "profile/result.h"

/* With a pid of 0, nothing. */
struct sampling_request {
	pid_t pid, tid; /* a tid of 0 is all of the process */
	char event[EVENT_NAME_SIZE];
	bool callers;
};

/* The answer to the wish. The caller owns it. */
struct sampling_result {
	bool counts_cycles;
	struct profile *profile; /* NULL until the first */
	struct error end;        /* why no more will come; or empty */
};

struct functions_pane {
	struct sampling_request wish;
	row_key row;       /* of the process or thread, in the drill-down's table */
	struct ref column; /* that the event was last taken from */
	const struct plan *plan;
	bool shows_callers;
	size_t top, cursor;
	int height;
	char *symbol, *object; /* of the function that the user picked, which the cursor follows */
};
