/*
 * A site's numbers that come from no counter: those that formulas use, and those that stand in
 * for events that an ordinary user may not count.
 */
#pragma once

#include "host/load.h"
#include "stat/setup.h"

struct input_totals {
	unsigned known; /* INPUT_BIT of each */
	uint64_t values[INPUT_COUNT];
};

struct site_inputs {
	const struct setup *setup;
	struct group_target target;
	/* /proc knows one thread at a time. Two clocks show whether its children ran as well. */
	struct group *family_clock, *own_clock;
	uint64_t family_ns, own_ns, children_ns;
	uint64_t missed_ns;
	struct input_totals first, last;
};

void site_inputs_open(struct site_inputs *site, const struct setup *setup,
		      struct group_target target);
void site_inputs_close(struct site_inputs *site);
int site_inputs_error(const struct site_inputs *site);

/* `missed_ns` is the time so far of a thread that was born after counting began, else 0. */
void site_inputs_start(struct site_inputs *site, const struct load *load, uint64_t missed_ns);

/* Fills INPUT_COUNT readings with the changes since the last call. */
void site_inputs_read(struct site_inputs *site, const struct load *load, struct reading *readings);

/* What the kernel summed for a command and all its descendants, once they were reaped. */
struct command_usage {
	uint64_t user_ns, system_ns;
	uint64_t voluntary_switches, forced_switches;
};

/* Replaces the totals of the command's site where the usage knows better than /proc. */
void site_inputs_take_usage(const struct site_inputs *site, const struct command_usage *usage,
			    struct reading *totals);
