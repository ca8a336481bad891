/* Samples whatever the Functions pane asks for, and nothing while it is closed. */
#pragma once

#include "pipeline/monitor.h"
#include "tui/context.h"
#include "tui/request.h"

struct live_profile;

struct sampling {
	struct monitor *monitor;
	struct sampling_result *news;
	struct sampling_request wish; /* that is being met */
	struct live_profile *live;
};

/* Starts, stops or restarts as the wish has changed, and takes the news unless `paused`. */
void sampling_follow(struct sampling *sampling, const struct sampling_request *wish, bool paused);

/* Readable when news should not wait for the next frame; -1 while nothing is sampled. */
int sampling_fd(const struct sampling *sampling);
void sampling_stop(struct sampling *sampling);
