/*
 * A target's numbers that come from no counter: those that formulas use, and those that stand in
 * for events that an ordinary user may not count.
 */
#pragma once

#include "collect/inherit/setup.h"
#include "host/load.h"

struct input_totals {
	unsigned known; /* INPUT_BIT of each */
	uint64_t values[INPUT_COUNT];
};

struct target_inputs {
	const struct inherit_setup *setup;
	struct group_target target;
	/* /proc knows one thread at a time. Two clocks show whether its children ran as well. */
	struct group *tree_clock, *own_clock;
	uint64_t tree_ns, own_ns, children_ns;
	uint64_t missed_ns;
	struct input_totals first, last;
};

void target_inputs_open(struct target_inputs *self, const struct inherit_setup *setup,
			struct group_target target);
void target_inputs_close(struct target_inputs *self);
int target_inputs_error(const struct target_inputs *self);

/* `missed_ns` is the time so far of a thread that was born after counting began, else 0. */
void target_inputs_start(struct target_inputs *self, const struct load *load, uint64_t missed_ns);

/* Fills INPUT_COUNT readings with the changes since the last call. */
void target_inputs_read(struct target_inputs *self, const struct load *load,
			struct reading *readings);

/* What the kernel summed for a command and all its descendants, once they were reaped. */
struct command_usage {
	uint64_t user_ns, system_ns;
	uint64_t voluntary_switches, forced_switches;
};

/* Replaces the totals of the command's target where the usage knows better than /proc. */
void target_inputs_take_usage(const struct target_inputs *self, const struct command_usage *usage,
			      struct reading *totals);
