/* What the screen asks its caller to do. */
#pragma once

#include "host/scheduling.h"
#include "model/frame.h"
#include "profile/sample_source.h"

enum travel {
	TRAVEL_STEP,  /* by `amount` frames */
	TRAVEL_SHARE, /* to that share of the timeline */
	TRAVEL_TIME,  /* to `time`, as typed */
	TRAVEL_END,
	TRAVEL_PLAY,  /* or pause */
	TRAVEL_SPEED, /* times `amount` */
};

enum request_kind {
	REQUEST_NONE, /* no more input for now */
	REQUEST_QUIT,
	REQUEST_RELOAD,
	REQUEST_SCREEN,
	REQUEST_DELAY,
	REQUEST_CHANGE_TASKS,
	REQUEST_OUTPUT,
	REQUEST_DOCTOR,
	REQUEST_TRAVEL,
	REQUEST_SAVE_PROFILE,
	REQUEST_REDRAW,
};

struct task_change {
	enum {
		CHANGE_SIGNAL,
		CHANGE_NICE,
		CHANGE_AFFINITY,
	} kind;
	const struct task_ref *tasks;
	size_t count;
	int number; /* the signal, or the step of the nice value */
	const struct cpuset *cpus;
};

struct request {
	enum request_kind kind;
	size_t screen;
	const char *delay;
	struct task_change change;
	struct {
		enum travel how;
		double amount;
		const char *time;
	} travel;
};

/* The top-down page asks to have these nodes of the context's tree counted. */
struct topdown_request {
	VEC(size_t) nodes;
	enum scope scope;
	uint64_t process_id; /* of the process whose threads must have rows, or 0 */
};

/* The Functions pane asks to have this sampled. */
struct sampling_request {
	uint64_t number; /* It changes whenever the rest does. 0 means that nothing is sampled. */
	struct sample_source_request source; /* Of its `sampling`, only the name is set. */
	char title[128];                     /* the target in words; untrusted */
};
