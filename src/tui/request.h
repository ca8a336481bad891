/* What the screen asks its caller to do. */
#pragma once

#include "model/frame.h"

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
	REQUEST_SIGNAL,
	REQUEST_OUTPUT,
	REQUEST_TRAVEL,
	REQUEST_REDRAW,
};

struct request {
	enum request_kind kind;
	size_t screen;
	const char *delay;
	struct {
		pid_t pid;
		uint64_t start_ns;
		int number;
	} signal;
	struct {
		enum travel how;
		double amount;
		const char *time;
	} travel;
};

/* The Functions pane asks to have this sampled. A pid of 0 means that nothing is. */
struct sampling_request {
	pid_t pid, tid; /* A tid of 0 means the whole process. */
	char event[EVENT_NAME_SIZE];
	bool callers;
};
