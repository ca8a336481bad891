/* What the screen's caller supplies, and what pages and widgets may read. */
#pragma once

#include "model/topdown.h"
#include "profile/result.h"
#include "util/page.h"
#include "view/alert_log.h"
#include "view/baseline.h"
#include "view/time_series.h"
#include "view/trends.h"

enum showing {
	SHOWING_LIVE,
	SHOWING_HISTORY,
	SHOWING_RECORDING,
};

/* The place of the displayed frame in the history or the recording. */
struct timeline {
	enum showing showing;
	bool playing;
	bool following; /* The recording is still growing, and its newest frame is shown. */
	double speed;
	uint64_t first_ns, now_ns, last_ns;
	uint64_t interval_ns;    /* of the frame on show */
	uint64_t zoom_ns;        /* the graph's span, or 0 for all of the frames */
	uint64_t from_ns, to_ns; /* its two ends */
	uint64_t totals_from_ns; /* where the totals on show start, or 0 if there are none */
	bool memory_unread;
	const struct time_series *series;
	bool series_is_whole;
	struct ref column; /* that the series is of, in the plan of the frame on show */
	const char *work;  /* a word for what is going on between keys, or NULL */
	double progress;   /* of that work, from 0 to 1 */
};

struct sampling_result {
	bool counts_cycles;
	uint64_t request_number;
	uint64_t profile_number; /* It changes whenever `profile` does. */
	struct profile *profile; /* NULL until the first profile is ready */
	struct error end;        /* why sampling has stopped; empty while it goes on */
};

struct catalog;

/* What the screen shows besides the frame. The caller owns it and keeps it current. */
struct tui_context {
	VEC(char *) screens;
	VEC(bool) hidden; /* for the first so many screens: whether one has nothing to count */
	size_t screen;
	double delay;
	char watching[96];
	char machine[64];
	char notice[256];
	struct page counters; /* the Counters view */
	struct timeline timeline;
	struct alert_log alerts;
	struct sampling_result sampling; /* the Functions pane */
	struct catalog *catalog;         /* only while Setup is open */
	const struct topdown *topdown;   /* NULL until its page is first opened */
};

/* The controller owns this state. Pages and widgets get only a const pointer to it. */
struct shared_state {
	const struct tui_context *context;
	const struct frame *frame;
	struct trends trends;
	struct baseline baseline;
	struct ref tab_sort; /* the sort column of the current tab */
	bool paused;
};

static inline bool screen_is_offered(const struct tui_context *context, size_t screen)
{
	return screen == context->screen || screen >= context->hidden.len ||
	       !context->hidden.items[screen];
}

static inline enum showing showing(const struct shared_state *shared)
{
	return shared->context->timeline.showing;
}
