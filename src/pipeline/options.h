/* What the command line asks of the monitor, or of record, replay or serve. */
#pragma once

#include "collect/collector.h"
#include "output/frames.h"
#include "store/keep.h"

#define SLOWEST_PLAY 0.125
#define FASTEST_PLAY 1024.0

enum command {
	COMMAND_MONITOR,
	COMMAND_RECORD,
	COMMAND_REPLAY,
	COMMAND_SERVE,
};

struct options {
	enum command kind;
	enum frame_format format;
	enum engine_kind engine;
	double delay; /* 0: the configuration's */
	long frames;  /* 0: no limit */
	const char *output;
	struct targets targets;
	struct view_options view;
	const char *screen;
	char *events;
	const char *config;
	char **command;
	const char *user; /* as typed */
	const char *file; /* a recording */
	struct keep keep; /* if it has a limit, the recording is a folder */
	const char *from, *to;
	const char *save; /* the recording that a replay is to write */
	double speed;
	const char *listen;
	bool batch;
	bool idle;
	bool view_chosen, sort_chosen;
	bool force, info;
	bool peaks, no_cmdlines;
	bool no_cgroups;
	bool default_events; /* `ptop serve` chose `events`, and the user did not */
	bool help, version;
};
