/* What the screen asks its caller to do. */
#pragma once

#include "host/scheduling.h"
#include "model/frame.h"
#include "profile/sample_source.h"

enum travel {
	TRAVEL_STEP,  /* by `amount` frames */
	TRAVEL_POINT, /* to `frame`, or if that is 0, to `time_ns` */
	TRAVEL_TIME,  /* to `time`, as typed */
	TRAVEL_END,
	TRAVEL_PLAY,  /* or pause */
	TRAVEL_SPEED, /* times `amount` */
	TRAVEL_PEAK,  /* to the next, or if `amount` is negative, to the previous */
	TRAVEL_ALERT,
	TRAVEL_NAME,         /* to where `name` next ran; if it is empty, the last name again */
	TRAVEL_ZOOM,         /* The graph's span becomes `amount` times as long. */
	TRAVEL_START_TOTALS, /* at this frame, or if `amount` is 0, at the first */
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
	REQUEST_SAVE_HISTORY,
	REQUEST_SETUP,
	REQUEST_REDRAW,
};

enum setup_step {
	SETUP_OPEN,
	SETUP_COLUMNS, /* gives a list of `screen` these columns, and makes the screen if need be */
	SETUP_RESET,   /* takes back all that Setup has done to `screen` */
	SETUP_CLOSE,   /* and shows `screen`, unless that is NULL */
};

struct setup_request {
	enum setup_step step;
	const char *screen;
	unsigned list;       /* one of the COLUMN_LISTS */
	const char *columns; /* as in an ini file */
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
	struct setup_request setup;
	struct task_change change;
	struct {
		enum travel how;
		double amount;
		const char *time, *name;
		uint64_t frame, time_ns;
		double place; /* A zoom keeps `time_ns` at this share of the graph's width. */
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
