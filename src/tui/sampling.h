/* This samples what the Functions pane asks for, and nothing while the pane is closed. */
#pragma once

#include "pipeline/monitor.h"
#include "tui/context.h"
#include "tui/request.h"

struct live_profile;

struct sampling {
	struct monitor *monitor;
	struct sampling_result *result;
	char title[sizeof(((struct sampling_request *)0)->title)];
	struct live_profile *live;
};

/* Restarts or stops sampling if the request changed. Takes any new profile unless `paused`. */
void sampling_update(struct sampling *sampling, const struct sampling_request *request,
		     bool paused);

/* Returns a descriptor that is readable when a result should be drawn at once, or -1 if idle. */
int sampling_fd(const struct sampling *sampling);
void sampling_stop(struct sampling *sampling);

/* Writes the profile on the screen to a new SVG file. Returns its path, to free, or NULL. */
char *sampling_save(const struct sampling *sampling, struct error *error);
