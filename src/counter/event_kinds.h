/* The families of event names. Each parser is given a name without modifiers. */
#pragma once

#include "counter/event.h"

enum parse_result {
	PARSE_NOT_MINE,
	PARSE_OK,
	PARSE_FAILED, /* it is of this family, and the error says what is wrong */
};

/* cycles, L1-dcache-load-misses, page-faults, duration_time, r00c0 */
bool generic_parse(struct event *event, const char *name);
void generic_each(enum event_kind kind, event_visitor *visit, void *context);

/* pmu/terms/, and the bare name of an event that a PMU lists */
bool sysfs_parse(struct event *event, const char *pmu_name, char *terms, struct error *error);
enum parse_result sysfs_parse_bare(struct event *event, const char *name, struct error *error);

/* Ties an encoded event to that PMU, with the unit and scale that it lists for the code. */
void sysfs_adopt(struct event *event, const char *pmu_name);
void sysfs_each(event_visitor *visit, void *context);

/* The code that an Arm core PMU lists for a generic event. */
bool arm_generic_code(const struct event *event, const struct pmu *core, uint64_t *code);

/*
 * The same for `branches` and `branch-misses` on cores such as Neoverse, where Linux 6.1 lacks the
 * first, and the second includes branches that never finish. These two codes make a true ratio.
 */
bool arm_branch_code(const struct event *event, const struct pmu *core, uint64_t *code);

/* The CPU maker's names, from the imported tables. `terms` are laid over the event's own. */
enum parse_result table_parse(struct event *event, const char *name, const char *terms,
			      struct error *error);
const struct table_event *table_event_of(const char *name, const char *pmu_name);
void table_each(event_visitor *visit, void *context);

/* What to tell a user whose name may be one of perf's; NULL if tables are in force. */
const char *table_advice(void);

/* The CPU maker's names, through libpfm4 */
enum parse_result native_parse(struct event *event, const char *name, struct error *error);
void native_each(event_visitor *visit, void *context);

/* system:name */
enum parse_result tracepoint_parse(struct event *event, const char *name, struct error *error);
void tracepoint_each(event_visitor *visit, void *context);

/* What follows "mem:" */
bool breakpoint_parse(struct event *event, const char *spec, struct error *error);
