/* One thread or CPU under the inherit engine: its groups, its inputs, and its counts so far. */
#pragma once

#include <uthash.h>

#include "collect/engine.h"
#include "collect/inherit/row_name.h"
#include "collect/inherit/setup.h"
#include "host/load.h"

/* Inputs come from /proc. Formulas use them, and some replace events that a user may not count. */
struct input_totals {
	unsigned known; /* INPUT_BIT of each */
	uint64_t values[INPUT_COUNT];
};

/* What the kernel summed for a command and all its descendants, once they were reaped. */
struct command_usage {
	uint64_t user_ns, system_ns;
	uint64_t voluntary_switches, forced_switches;
};

struct counted_target {
	const struct inherit_setup *setup;
	struct group_target target;
	struct row_name row;
	struct target_groups *groups; /* NULL after a thread has ended, or while a CPU is offline */
	bool counting;
	uint64_t read_at;
	uint64_t missed_ns; /* what it may have run before it was found */
	/* A thread's CPU time and user, by which stopped counters are noticed. */
	bool has_cpu_time, lost_counters;
	uint64_t first_cpu_ns, cpu_ns;
	uid_t uid;
	/* /proc knows one thread at a time. Two clocks show whether its children ran as well. */
	struct group *tree_clock, *own_clock;
	uint64_t tree_ns, own_ns, children_ns;
	uint64_t unclocked_ns; /* what a thread that was found late ran before its clocks started */
	bool inputs_in_cgroup;
	struct input_totals first_inputs, last_inputs;
	struct account *latest; /* since the last tick, or NULL */
	struct account *total;
	bool listed; /* the latest listing of /proc held this thread */
	UT_hash_handle hh;
};

/* Opens it stopped, or waiting for an exec. */
struct counted_target *target_open(const struct inherit_setup *setup, struct group_target target);
void target_free(struct counted_target *self);

/* The errno that keeps the whole target from counting, or 0. `counter` is the one that failed. */
int target_open_error(const struct counted_target *self, size_t *counter);

/* `load` may be NULL unless the target is a CPU whose times are needed. */
void target_start(struct counted_target *self, const struct load *load);
void target_read(struct counted_target *self, const struct load *load);

/* Reads it, and then counts nothing until the next target_start. */
void target_stop(struct counted_target *self, const struct load *load);

/* Takes the last counts of a thread that has ended, and gives back its descriptors. */
void target_retire(struct counted_target *self);

/*
 * Marks a command's totals if it used far more CPU time than was counted. If all its descendants
 * have ended too, the usage also replaces the inputs that it knows better than /proc.
 */
void target_take_usage(struct counted_target *self, const struct command_usage *usage,
		       bool all_ended);
