/* Reads the timeline's series between keys, and finds the peak, the alert or the name to go to. */
#pragma once

#include "pipeline/name_search.h"
#include "pipeline/series_loader.h"
#include "tui/context.h"
#include "tui/request.h"
#include "view/listing.h"

struct finder {
	struct series_loader loader;
	struct name_search search; /* It has a text only while it goes on. */
	bool loaded;
	bool waiting;       /* A key has asked for `wanted`, and the answer is not known yet. */
	enum travel wanted; /* TRAVEL_PEAK, TRAVEL_ALERT or TRAVEL_NAME */
	int direction;
	uint64_t from; /* the frame at which the key was pressed */
	bool wrapped;  /* The search for a name has reached the end, and gone on from the start. */
	char name[FILTER_SIZE];
	struct error answer; /* what to tell the user once the move is made; may be empty */
};

void finder_init(struct finder *finder, struct byte_store *store, const struct replan *replan,
		 const struct tick_filter *filter);
void finder_done(struct finder *finder);

/* Starts to look for what a request names, from a frame. It replaces any earlier request. */
void finder_ask(struct finder *finder, const struct request *request, uint64_t from);
void finder_cancel(struct finder *finder);

/* Works until about the deadline. Returns the frame to go to, or 0. */
uint64_t finder_step(struct finder *finder, const struct extent *extent,
		     const struct timeline *timeline, uint64_t deadline);

static inline bool finder_is_busy(const struct finder *finder)
{
	return finder->waiting || !finder->loaded;
}

/* Gives the timeline the series, and says how far any work has come. */
void finder_describe(const struct finder *finder, const struct extent *extent,
		     struct timeline *timeline);
