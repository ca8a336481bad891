/*
 * An event whose attributes the kernel has accepted once, so that each later open takes one call.
 */
#pragma once

#include "counter/event.h"

enum scope {
	SCOPE_TASK,
	SCOPE_CPU,
	SCOPE_COUNT,
};

struct member {
	struct event event; /* with the exclusion bits that the kernel accepted */
	/* Core PMUs' own codes for a generic event, where the kernel's choice will not do. */
	struct pmu_code own_codes[MAX_CORE_PMUS];
	size_t own_code_count;
	enum ptop_status status; /* PTOP_EXACT if it opens; otherwise groups leave it out */
	int error;               /* the errno behind another status, or 0 */
	struct pmu pmu;          /* where it opens */
	/* On each core type, members with different part numbers go in different kernel groups. */
	uint8_t parts[MAX_CORE_PMUS];
};

/* Finds the form in which the kernel accepts the event for this scope. */
void member_prepare(struct member *member, const struct event *event, enum scope scope,
		    const struct core_pmus *cores);

/* Whether the member is meant to count on that core PMU. */
bool member_on_core(const struct member *member, const struct pmu *core);

/* The attributes that select one core PMU of a hybrid CPU, or any when `core` is NULL. */
struct perf_event_attr member_attr(const struct member *member, const struct pmu *core);

/* Gives a descriptor that has just been opened its filter, or closes it and gives the failure. */
int member_apply_filter(const struct member *member, int fd);

/* Intel's top-down metrics open only in a group that `slots` leads. */
bool member_needs_slots(const struct member *member);
struct perf_event_attr member_slots_attr(const struct member *member, const struct pmu *core);

/* Whether it is `slots` itself; and whether it is one of those metrics, on that core type. */
bool member_is_slots(const struct member *member, const struct pmu *core);
bool member_is_topdown_metric(const struct member *member, const struct pmu *core);

/* The status for an errno from perf_event_open. */
enum ptop_status status_of_open_error(int error);
