/* Fills a log with the alerts of a whole recording, a little at a time. */
#pragma once

#include "pipeline/replay_source.h"
#include "view/alert_log.h"

struct alert_search {
	struct alert_log *log;
	struct byte_store *store;
	const struct tick_filter *filter;
	uint64_t offset;            /* of the next header to look at */
	uint64_t searched_end;      /* the store's end when there was nothing more to find */
	bool tries_rules;           /* so every frame must be judged, by `trial` */
	struct replay_source trial; /* The search must not move while this is in use. */
};

void alert_search_init(struct alert_search *search, struct alert_log *log, struct byte_store *store,
		       const struct replan *replan, const struct tick_filter *filter);

/* Empties the log too. */
void alert_search_done(struct alert_search *search);

/* Searches until the deadline or the store's end, and sets the log's `searching`. */
void alert_search_step(struct alert_search *search, uint64_t deadline);
