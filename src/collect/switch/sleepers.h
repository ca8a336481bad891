/*
 * How many threads rest in each cgroup. The sums change only when a process does, so a refresh need
 * not visit the processes that slept through it.
 */
#pragma once

#include <uthash.h>

#include "model/waits.h"

struct cgroup_sleepers {
	uint64_t cgroup, parent_cgroup;
	struct resting resting;
	size_t processes;
	UT_hash_handle hh;
};

/* What one process has added to the sums. */
struct sleepers_term {
	struct cgroup_sleepers *sum; /* NULL if nothing */
	struct resting resting;
};

/* Replaces a process's term. */
void sleepers_set(struct cgroup_sleepers **sums, struct sleepers_term *term, uint64_t cgroup,
		  uint64_t parent_cgroup, struct resting resting);
void sleepers_remove(struct cgroup_sleepers **sums, struct sleepers_term *term);
