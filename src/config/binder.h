/* Chooses the counters that a formula's events are read from, adding groups to a plan. */
#pragma once

#include "config/packer.h"

struct binder {
	struct plan *plan;
	const struct config *config;
	group_defs own;      /* from -e, or made for events that are in no group */
	bool closed;         /* only the events of `own` may be counted */
	bool may_add;        /* though it is closed, since alerts count what -e does not list */
	VEC(size_t) planned; /* each group's index in the plan; `own` come last */
	struct packer packer;
};

/*
 * If `events` is given, as for -e, this adds all of them to the plan and allows no others. A
 * configuration that was loaded for a recording allows only the recorded events.
 */
bool binder_init(struct binder *binder, struct plan *plan, const struct config *config,
		 const char *events, struct error *error);
void binder_done(struct binder *binder);

/* Whether binder_bind would succeed, which it does unless the binder is closed. */
bool binder_allows(const struct binder *binder, const struct named_event *events, size_t count);

/*
 * Makes room for the events of a vendor's metric in groups that fit the counters. Metrics that are
 * packed before any of them is bound can share groups.
 */
void binder_pack(struct binder *binder, const struct named_event *events, size_t count,
		 const struct table_metric *metric);

/* Fills `counters` with each event's index in the plan, all from one group if possible. */
void binder_bind(struct binder *binder, const struct named_event *events, size_t count,
		 enum scope scope, size_t *counters);
