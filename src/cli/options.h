/* The monitor's command line. */
#pragma once

#include "collect/live.h"
#include "output/frames.h"

struct options {
	double delay; /* 0: the configuration's */
	long frames;  /* 0: no limit */
	bool batch;
	enum frame_format format;
	const char *output;
	bool idle;
	enum engine engine;
	struct targets targets;
	struct view_options view;
	const char *screen;
	char *events;
	const char *config;
	char **command;
	bool help, version;
};

extern const char monitor_usage[];

/* 0, or the status to exit with after showing the error. */
int options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_done(struct options *options);
