/* The definition of libptop's opaque struct ptop_group. */
#pragma once

#include <ptop/ptop.h>

#include "counter/group.h"
#include "counter/pool.h"
#include "libptop/registers.h"

#define EXPORTED __attribute__((visibility("default")))

/* One of the target's groups: a cgroup has one on each CPU, and other targets have one in all. */
struct handle_part {
	struct group *group;
	size_t core_type;       /* of its CPU, if it has one */
	struct reading *totals; /* since the last reset: a row for each core type of the target */
};

struct ptop_group {
	size_t event_count;
	size_t core_types; /* that a part's target can run on */
	struct residency *residency;
	struct reading *changes; /* room for one part's read */
	struct pool *pools;      /* room for a row for each core type of the machine */
	size_t pool_rows;
	/* A plain group takes one read, from which the totals at the last reset are subtracted. */
	int plain_fd; /* or -1 */
	struct registers *registers;
	struct kernel_reply at_reset;
	uint32_t levels[GROUP_MAX_MEMBERS];
	size_t part_count;
	struct handle_part parts[];
};

/* An event to be opened, with the name that a failure calls it by. */
struct wanted_event {
	char name[EVENT_NAME_SIZE];
	struct event event;
};

/* Gives `count`, or a negative errno. The options have been checked. */
int handle_open(struct ptop_group **handle, const struct wanted_event *events, size_t count,
		const struct ptop_options *options, const struct core_pmus *cores);

/* The calling thread's, which ptop_error shows. */
struct error *handle_error(void);

/* Sets the text of ptop_error, and evaluates to the negative errno. */
#define refuse(cause, ...) (error_set(handle_error(), __VA_ARGS__), -(cause))
