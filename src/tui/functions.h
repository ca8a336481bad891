/* What the Functions pane asks to have sampled, and the answer that it gets. */
#pragma once

#include "model/frame.h"
#include "profile/result.h"

/* A pid of 0 means that nothing is to be sampled. */
struct sampling_request {
	pid_t pid, tid; /* A tid of 0 means the whole process. */
	char event[EVENT_NAME_SIZE];
	bool callers;
};

/* The screen's caller owns the result, and keeps it current. */
struct sampling_result {
	bool counts_cycles;
	struct profile *profile; /* NULL until the first profile is ready */
	struct error end;        /* why sampling has stopped; empty while it goes on */
};
