/* Event names, as perf's users type them, and their encodings. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include <ptop/status.h>

#include "counter/pmu.h"
#include "util/error.h"
#include "util/suggest.h"

#define EVENT_NAME_SIZE 256
#define EVENT_MAX_PRECISION 3

enum event_class {
	EVENT_SOFTWARE, /* the kernel counts it, so it never waits for a counter */
	EVENT_CORE,     /* takes one of a core's counters */
	EVENT_OTHER,    /* another PMU's, such as msr or power */
	EVENT_TOOL,     /* a time that no counter is needed for; attr.config is an event_tool */
};

enum event_tool {
	TOOL_DURATION_TIME,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
};

enum event_mode {
	MODE_ALL,
	MODE_USER,
	MODE_KERNEL,
};

struct pmu_code {
	uint32_t type;
	uint64_t config, config1;
};

struct table_event;

struct event {
	struct perf_event_attr attr;
	enum event_class class;
	char pmu[PMU_NAME_SIZE]; /* empty unless the name chose a PMU */
	char label[64];          /* from a name= term */
	char unit[32];
	double scale; /* units for each count */
	/* A name that several core PMUs list has a code for each. */
	struct pmu_code variants[MAX_CORE_PMUS];
	size_t variant_count;
	bool raw;           /* The user gave a bare code, which no table confirms. */
	bool must_count;    /* a built-in code for something that all work causes */
	bool levels_chosen; /* The name has u, k or h, so ptop never falls back to user mode. */
	bool guest_chosen;  /* by G or H */
	bool most_precise;  /* by P: samples get the highest precision that the CPU has */
	bool per_core;      /* by the term percore: a core's hardware threads are added up */
	const char *filter; /* NULL, or the kernel's condition on a tracepoint's fields */
	const struct table_event *listed; /* NULL unless the name is from the vendor's tables */
	/* PTOP_EXACT, or why a well-formed name has no encoding on this machine. */
	enum ptop_status encoded;
};

bool event_parse(struct event *event, const char *name, struct error *error);

/* Gives an event a code that is made from its name, so that two such events still differ. */
void event_set_unsupported(struct event *event, const char *name);

/* Applies letters such as "uk" on top of those that the event has. */
bool event_apply_modifiers(struct event *event, const char *letters, struct error *error);

/* The same for the letters after a group's braces. */
bool event_apply_group_modifiers(struct event *event, const char *letters, struct error *error);

/* Whether two events count the same thing, and whether at the same privilege levels. */
bool event_same_source(const struct event *a, const struct event *b);
bool event_same_levels(const struct event *a, const struct event *b);

bool event_is_software(const struct event *event, enum perf_sw_ids id);
bool event_is_clock(const struct event *event);

/*
 * Whether the event happens only in the kernel. Such an event opens in user mode, but stays at
 * zero.
 */
bool event_needs_kernel(const struct event *event);
enum event_mode event_mode(const struct event *event);

/* Each kind of name, in the order that `ptop list` shows them. */
enum event_kind {
	KIND_HARDWARE,
	KIND_CACHE,
	KIND_SOFTWARE,
	KIND_TOOL,
	KIND_PMU,
	KIND_TABLE,
	KIND_NATIVE,
	KIND_TRACEPOINT,
	KIND_COUNT,
};

struct event_entry {
	const char *name;
	const char *alias; /* or NULL */
	const char *description;
	enum event_kind kind;
};

typedef void event_visitor(const struct event_entry *entry, void *context);

void event_each(enum event_kind kind, event_visitor *visit, void *context);

/* Whether the name is a pattern for tracepoints, as "sched:*" is. */
bool event_is_pattern(const char *name);

/* Visits each match, with the pattern's modifiers. False if there is none. */
bool event_each_match(const char *pattern, event_visitor *visit, void *context,
		      struct error *error);
void event_suggest(struct suggestion *suggestion);
