/* Everything that a diagnosis rests on: the facts, and what the live probes showed. */
#pragma once

#include "collect/collector.h"
#include "counter/probe.h"
#include "counter/probe_wakeup.h"
#include "host/facts.h"

#define MAX_EXAMINED 40

/* Every examination starts with these. */
enum {
	EXAMINED_CYCLES,
	EXAMINED_INSTRUCTIONS,
	EXAMINED_SOFTWARE,
	EXAMINED_BRIEFLY
};

struct examined {
	const char *name;
	bool hardware;
	struct proof proof;
	bool fails_in_monitor; /* it passed its probe, and not on a task that is free to move */
};

struct examination {
	struct facts facts;
	struct examined events[MAX_EXAMINED];
	size_t count;
	bool counts_cpus;
	unsigned counters_at_once;
	enum wakeup wakeup;
	struct engine_choice engines; /* the caller's to fill in, since only it has a plan */
};

/*
 * `root` holds the facts; the probes are live. A brief one tells only enough for a headline, and
 * needs `examination` to be zeroed or an earlier one, which it may leave as it is.
 */
void examine(struct examination *examination, const char *root, bool brief);

/*
 * Counts a child as the monitor would, and fails the events that passed their probes and give no
 * number there. `wait` is the worker's.
 */
void examine_monitor_path(struct examination *examination, bool (*wait)(int fd, uint64_t deadline));
