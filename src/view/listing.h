/* Which rows are shown, in what order, under which columns. */
#pragma once

#include "model/branches.h"
#include "model/model.h"
#include "view/datum.h"
#include "view/row_order.h"

#define FILTER_SIZE 128
#define CGROUP_FILTER_SIZE 4096

#define SOCKETS_UNKNOWN \
	"The CPUs' sockets are unknown: /sys does not give them, or the recording is old."

struct view_options {
	enum scope scope;
	enum totals_kind totals;
	uid_t user; /* applies if `one_user` is set */
	enum row_kind members_kind;
	uint64_t process_id; /* if set: only this process, and then its threads */
	row_key members_of;  /* if set: only the members of this row, which is of `members_kind` */
	VEC(row_key) collapsed; /* the rows whose branches are closed in the tree */
	int socket;
	bool cgroups;    /* Cgroups are listed in place of tasks. */
	bool sockets;    /* Sockets are listed in place of CPUs. */
	bool one_socket; /* Only the CPUs of `socket` are listed. */
	bool fold_exited;
	char cgroup[CGROUP_FILTER_SIZE]; /* if set: only the tasks in it and below it */
	bool threads;
	bool tree;
	bool full_command;
	bool hide_idle;
	bool hide_kernel;
	bool one_user;
	char filter[FILTER_SIZE];
	char sort[EVENT_NAME_SIZE]; /* a column's name or title; empty for the default */
	bool reversed;
};

struct listing {
	line_list lines;
	refs columns;
	struct ref sort;
	bool descending;
	pid_t id_bits; /* of all the listed tasks' ids, for the width of their columns */
	/* Lines may point to these rows, which are not among the frame's. */
	row_list members;
	struct branches branches;
};

void listing_build(struct listing *listing, const struct frame *frame,
		   const struct view_options *options);
void listing_done(struct listing *listing);

/* Whether the rows are single tasks, rather than CPUs or sums. */
static inline bool view_lists_tasks(const struct view_options *options)
{
	return options->scope == SCOPE_TASK && !options->cgroups && !options->totals;
}
