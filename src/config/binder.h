/* Chooses the counters that a formula's events are read from, adding groups to a plan. */
#pragma once

#include "config/config.h"

struct binder {
	struct plan *plan;
	const struct config *config;
	group_defs own;      /* from the command line, or made for events that are in no group */
	bool closed;         /* the events of `own` are all that may be counted */
	VEC(size_t) planned; /* for each configured group and then each of `own`, or UNPLANNED */
};

/* With `events`, plans all of them in these scopes and allows no others. So does a
 * configuration for a recording, with the recorded ones. */
bool binder_init(struct binder *binder, struct plan *plan, const struct config *config,
		 const char *events, struct error *error);
void binder_done(struct binder *binder);

/* Whether binder_bind would succeed, which it does unless the binder is closed. */
bool binder_allows(const struct binder *binder, const struct named_event *events, size_t count);

/* Gives a counter for each event, from one group where one holds them all. */
void binder_bind(struct binder *binder, const struct named_event *events, size_t count,
		 enum scope scope, size_t *counters);
