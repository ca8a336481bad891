/* Puts the core events of vendors' metrics into as few groups as a core can count. */
#pragma once

#include "config/config.h"

/* What the machine's settings take from its counters. A zeroed one is read at first use. */
struct packer {
	bool known, watchdog, smt;
	char pmu[PMU_NAME_SIZE];
	uint64_t stated; /* the general counters that the tables name for that PMU */
};

/*
 * Sees that each core event is in one of the groups that are marked as packed, adding to those that
 * are not sealed. They all get one group if they fit and `metric` allows it.
 */
void packer_add(struct packer *packer, group_defs *groups, const struct named_event *events,
		size_t count, const struct table_metric *metric);
