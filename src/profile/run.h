/* One profile from start to end: it starts the command if there is one, samples, and summarizes. */
#pragma once

#include "profile/object.h"
#include "profile/result.h"
#include "profile/sample_source.h"

/*
 * Checks the request's event; or if it has no name, makes it the best that works here: cycles, or
 * else cpu-clock. IPC is read too if `wants_ipc` and the counters allow it.
 */
bool profile_choose_event(struct sample_source_request *request, bool wants_ipc,
			  struct error *error);

/* Takes the records in place of a histogram. The profile then has only its notes. */
struct record_sink {
	void (*start)(void *context, const struct sample_source *source);
	ring_record_visitor *put;
	bool (*end_round)(void *context); /* false ends the sampling */
	void (*finish)(void *context, uint64_t lost);
	void *context;
};

struct profile_run {
	struct sample_source_request request; /* with SAMPLE_TASKS, a command is the target */
	char **command;                       /* or NULL */
	int command_output;                   /* as child_make's `output`, but 0 is none */
	uint64_t duration_ns;                 /* 0 is until the target ends */
	bool by_process;                      /* the stacks of different processes are kept apart */
	enum line_use lines;
	bool is_last; /* privileges are dropped for good before symbols are read */
	const struct record_sink *sink; /* or NULL */
};

struct profile_outcome {
	struct profile *profile; /* to free; NULL after an error */
	int status;              /* to exit with: the command's, or the error's */
	int signal;              /* that asked ptop to end; or 0 */
};

struct profile_outcome profile_run(const struct profile_run *run, struct error *error);
