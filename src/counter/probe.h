/* Tests a counter by counting known work on the calling thread. */
#pragma once

#include "counter/group.h"

/* From best to worst. */
enum finding {
	FOUND_OK,
	FOUND_NEVER_SCHEDULED,
	FOUND_IMPLAUSIBLE,
	FOUND_READS_ZERO,
	FOUND_DENIED,
	FOUND_BLOCKED, /* A sandbox refused it. Only doctor's diagnosis reports this. */
	FOUND_NOT_SUPPORTED,
};

struct proof {
	enum finding finding;
	int error; /* the errno of a failed open */
	enum event_mode mode;
	uint64_t counted;
	uint64_t least; /* what the work must have caused; 0 if it cannot force this event */
};

const char *finding_name(enum finding finding);

static inline bool finding_is_faulty(enum finding finding)
{
	return finding == FOUND_READS_ZERO || finding == FOUND_IMPLAUSIBLE;
}

/* probe_open only opens the event. The other two also count known work with it. */
struct proof probe_open(const struct event *event, enum scope scope, const struct core_pmus *cores);
struct proof probe_event(const struct event *event, const struct core_pmus *cores);
struct proof probe_named(const char *name, const struct core_pmus *cores);

/* Like probe_event, but an event that no work can force passes only if cycles do. */
struct proof probe_core_event(const struct event *event, const struct core_pmus *cores);

/* Whether the known work must make this event count. */
bool probe_can_force(const struct event *event);

/* Whether that many events in that much running time is too few or too many to be true. */
bool probe_doubts(const struct event *event, uint64_t counted, uint64_t running_ns);

/*
 * Moves the calling thread to a CPU of each core type that it can reach, and calls `trial` there.
 * With only one core type the thread stays where it is, and `cpu` is ANY_CPU.
 */
typedef void core_type_trial(size_t core_type, int cpu, void *context);
void probe_on_each_core_type(const struct core_pmus *cores, core_type_trial *trial, void *context);

/* Whether these members all get counters at once. `cpu` is the one that a trial was given. */
bool probe_runs_together(const struct member *members, size_t count, const struct core_pmus *cores,
			 int cpu);

/* The same on every core type. */
bool probe_runs_everywhere(const struct member *members, size_t count,
			   const struct core_pmus *cores);

/* The largest group of cycles and instructions that runs on every core type. */
unsigned probe_counters_at_once(const struct core_pmus *cores);
