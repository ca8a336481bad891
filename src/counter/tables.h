/* The vendors' events and metrics that `ptop tables import` has kept for this machine's CPU. */
#pragma once

#include <stdint.h>

#include "util/error.h"
#include "util/vec.h"

/* In all of these, a text that the tables lack is empty, and never NULL. */
struct table_event {
	const char *name;
	const char *pmu;   /* as "cpu", "cpu_atom", "uncore_imc" or "armv8_pmuv3_0" */
	const char *terms; /* as "event=0xd1,umask=0x20" */
	const char *unit;
	const char *summary;
	double scale;      /* units for each count */
	uint64_t counters; /* a bit for each general counter that can count it; 0 if not stated */
	int fixed_counter; /* the number that the table gives its fixed counter, or -1 */
	uint64_t period;   /* the vendor's choice for sampling, or 0 */
	int precise;       /* 1 if its samples can be precise, and 2 if they must be */
	bool deprecated;
};

/* When a metric's events must not be put in one group. */
enum table_constraint {
	TABLE_GROUPED,
	TABLE_NEVER_GROUPED,
	TABLE_UNGROUPED_WITH_WATCHDOG,
	TABLE_UNGROUPED_WITH_SMT,
};

struct table_metric {
	const char *name;
	const char *pmu; /* the core type that it is for: "cpu" unless the CPU is hybrid or Arm's */
	const char *formula, *threshold; /* as the vendor wrote them, on values before scaling */
	const char *unit;                /* as "%" or "MB/s" */
	const char *groups;              /* with ";" between them */
	const char *parent;              /* the name of the node above it in the top-down tree */
	const char *sample_with;         /* events that locate its cause, with "," between them */
	const char *summary, *description;
	double scale; /* from the formula's value to the unit */
	int level;    /* in the top-down tree, from 1; 0 if it is not a node */
	enum table_constraint constraint;
};

struct table_group {
	const char *name, *description;
};

/* One CPU model's tables. A machine has several only if it has several kinds of Arm core. */
struct table_file {
	char *path;
	const char *model, *version, *source;
	int64_t imported; /* seconds since 1970 */
	char *core_pmu;
	char *text; /* which the other texts point into */
};

struct tables {
	VEC(struct table_file) files;
	VEC(struct table_event) events;   /* sorted by name */
	VEC(struct table_metric) metrics; /* in the vendor's order */
	VEC(struct table_group) groups;   /* those groups of metrics that have a description */
	bool hybrid;                      /* the metrics are for more than one core type */
	struct error problem;             /* why a file that was found is not in force, or empty */
};

/* Reads them at the first call, and keeps them for good. With none, the lists are empty. */
const struct tables *tables_in_force(void);

/* Names match in any letter case. If `pmu` is NULL, the first is given, which is the P-cores'. */
const struct table_event *tables_event(const char *name, const char *pmu);
const struct table_metric *tables_metric(const char *name, const char *pmu);
const struct table_group *tables_group(const char *name);

bool table_metric_in_group(const struct table_metric *metric, const char *group);
