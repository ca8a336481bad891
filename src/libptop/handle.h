/* The definition of libptop's opaque struct ptop_group, and what groups and samplers share. */
#pragma once

#include <ptop/ptop.h>

#include "counter/event_list.h"
#include "counter/group.h"
#include "counter/pool.h"
#include "libptop/registers.h"

#define EXPORTED __attribute__((visibility("default")))
#define MAX_STRUCT_SIZE 4096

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

/* The calling thread's, which ptop_error shows. */
struct error *handle_error(void);

/* Sets the text of ptop_error, and evaluates to the negative errno. */
#define refuse(cause, ...) (error_set(handle_error(), __VA_ARGS__), -(cause))

/* Copies a struct from an older or newer header. False if it sets a member that is unknown here. */
bool copy_sized(void *ours, size_t our_size, const void *theirs, size_t their_size);

/* `flags` choose the privilege levels, unless the name does. */
bool parse_name(struct event *event, const struct event_list_item *item, uint32_t flags);
