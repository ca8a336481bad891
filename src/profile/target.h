/* Which processes a request for samples is about, as /proc has them now. */
#pragma once

#include "profile/sample_source.h"
#include "util/vec.h"

typedef VEC(pid_t) pid_list;

/* Writes, for example, "cgroup /web". */
void target_name(const struct sample_source_request *request, char *text, size_t size);

/* Returns a descriptor of the request's cgroup, or a negative errno. */
int target_open_cgroup(const struct sample_source_request *request, struct error *error);

/* Appends the target's processes, those that were named first. ptop is left out unless named. */
void target_list(const struct sample_source_request *request, pid_list *pids);

/* The CPU time of the named processes, and of the descendants that a request leaves out. */
struct family_watch {
	VEC(struct relative {
		pid_t pid;
		bool is_named;
		uint64_t cpu_ns;
	}) relatives;
};

void family_watch_start(struct family_watch *watch, const struct sample_source_request *request);

/* Returns the descendants' CPU time since the start, or 0 unless they ran more than the named. */
uint64_t family_watch_read(const struct family_watch *watch, uint64_t duration_ns);

/* Fills in the facts about descendants, if they ran more than the named ones. Frees the watch. */
void family_watch_end(struct family_watch *watch, uint64_t duration_ns,
		      struct sample_source_facts *facts);
