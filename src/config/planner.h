/* Makes a plan of the part of a configuration that a screen needs. */
#pragma once

#include "config/config.h"

struct plan_request {
	const char *screen;
	const char *events;       /* as for -e, in place of the screen; both may be NULL */
	const char *extra_column; /* added if the columns lack it; may be NULL */
	/* The nodes of a top-down tree, in place of the screen's columns and of `events`. */
	const struct screen_def *topdown;
	unsigned scopes;
	bool rules;             /* the configuration's alerts are planned too */
	const char *rules_from; /* if set, only the alerts that this file names */
	bool headlines;
	bool socket_events; /* the sockets' headlines may add their events to `events` */
	enum scope headline_scope;
	bool cgroups, drill_down; /* these may be shown, so their own columns are planned */
	bool interactive;         /* the screen's interactive_columns replace its columns */
};

struct plan *plan_new(const struct config *config, const struct plan_request *request,
		      struct error *error);
