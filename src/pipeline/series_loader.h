/*
 * Fills a time series from a recording, a step at a time. It takes the summaries where they have
 * the column, and elsewhere decodes the frames.
 */
#pragma once

#include "pipeline/replay_source.h"
#include "view/time_series.h"

struct series_loader {
	struct replay_source source;
	struct byte_store *store;
	char *name, *definition; /* of the column; NULL until one is chosen */
	struct time_series series;
	uint64_t next;         /* the first frame that is not in the series yet */
	uint64_t decode_until; /* no summary helps with the frames before this one */
	bool tries_rules;      /* the plan has rules, so alerts may fire that no summary holds */
};

/* `replan` and `filter` may be NULL. */
void series_loader_init(struct series_loader *loader, struct byte_store *store,
			const struct replan *replan, const struct tick_filter *filter);
void series_loader_done(struct series_loader *loader);

void series_loader_restart(struct series_loader *loader);

/* Starts afresh, unless the series is of this column already. */
void series_loader_choose(struct series_loader *loader, const struct plan *plan, struct ref column);

/* Loads frames `first` to `last`, but stops soon after the deadline. Returns whether all are in. */
bool series_loader_step(struct series_loader *loader, uint64_t first, uint64_t last,
			uint64_t deadline);

/* The series' value in the frame that the loader's source has read last, to every digit. */
struct value series_loader_value(const struct series_loader *loader);
