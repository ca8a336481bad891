/* What stands behind libptop's opaque group. */
#pragma once

#include <ptop/ptop.h>

#include "counter/group.h"
#include "library/registers.h"

#define EXPORTED __attribute__((visibility("default")))

/* One of the target's groups: a cgroup has one on each CPU, and other targets have one in all. */
struct handle_part {
	struct group *group;
	struct reading totals[GROUP_MAX_MEMBERS]; /* since the last reset */
};

struct ptop_group {
	size_t event_count;
	/* A plain group is read in one step, with the kernel's totals at the last reset taken off.
	 */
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

/* Sets the sentence and gives the negative errno. */
#define refuse(cause, ...) (error_set(handle_error(), __VA_ARGS__), -(cause))
