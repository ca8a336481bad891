/* What to count and what to show: the part of a checked configuration that is in use. */
#pragma once

#include "counter/member.h"
#include "model/field.h"
#include "model/firing.h"
#include "model/formula.h"

#define SCOPE_BIT(scope) (1U << (scope))
#define ALL_SCOPES (SCOPE_BIT(SCOPE_TASK) | SCOPE_BIT(SCOPE_CPU))

enum ref_kind {
	REF_NONE,
	REF_FIELD,
	REF_INPUT,
	REF_COUNTER,
	REF_METRIC,
};

/* A column, or what a name in a formula stands for. */
struct ref {
	enum ref_kind kind;
	size_t index;
};

typedef VEC(struct ref) refs;

enum comparison {
	COMPARE_NEVER,
	COMPARE_BELOW,
	COMPARE_AT_MOST,
	COMPARE_ABOVE,
	COMPARE_AT_LEAST,
};

struct threshold {
	enum comparison comparison;
	double limit;
};

struct plan_counter {
	char *name; /* as written; a repeat is "cycles#2" */
	struct event event;
	size_t group;
	unsigned proc_fallback; /* the inputs whose sum replaces a count that cannot be had */
};

struct plan_group {
	char *name;
	size_t first, count; /* of the plan's counters */
	unsigned scopes;
};

struct bound_formula {
	char *text;
	struct formula formula;
	refs operands[SCOPE_COUNT]; /* one for each name, in the scopes where it is evaluated */
};

struct plan_metric {
	char *name, *title, *help, *hint;
	int decimals;
	unsigned scopes;
	struct bound_formula value;
	struct threshold warn, bad;
	/* Highlights need this formula to pass `gate_limit`. Its text is NULL if there is none. */
	struct bound_formula gate;
	struct threshold gate_limit;
};

struct plan_condition {
	struct bound_formula value;
	bool is_load; /* the value is the frame's load, and there is no formula */
	struct threshold limit;
};

/* An alert's rule. A recording's plan has none, since it keeps the firings instead. */
struct plan_rule {
	char *name, *when;
	enum rule_scope scope;
	enum scope rows;                       /* the kind of figures that it is judged on */
	VEC(struct plan_condition) conditions; /* all must hold */
	uint64_t for_ns, profile_ns, timeout_ns;
	char *run; /* or NULL */
};

enum {
	HEADLINE_IPC,
	HEADLINE_BRANCH_MISS,
	HEADLINE_CACHE_MISS,
	/* These belong to sockets, and are planned only on a machine that has their PMUs. */
	HEADLINE_WATTS,
	HEADLINE_MEMORY_READ,
	HEADLINE_MEMORY_WRITE,
	HEADLINE_COUNT
};

#define FIRST_SOCKET_HEADLINE HEADLINE_WATTS

/* Each scope has a list of columns, and these follow. If one is empty, the tasks' list serves. */
enum {
	COLUMNS_OF_CGROUPS = SCOPE_COUNT,
	COLUMNS_OF_THREADS, /* in the drill-down */
	COLUMN_LISTS
};

/* The screen that needs no PMU and accounts for all of a thread's time. */
#define TIME_SCREEN "time"

struct plan {
	uint64_t serial; /* Unlike its address, this is never another plan's. */
	char *screen;    /* NULL when the columns are a list of events */
	VEC(struct plan_counter) counters;
	VEC(struct plan_group) groups;
	VEC(struct plan_metric) metrics; /* each after those that it refers to */
	VEC(struct plan_rule) rules;
	refs columns[COLUMN_LISTS];
	struct ref headlines[HEADLINE_COUNT];
	enum scope headline_scope;
	unsigned scopes;
	unsigned inputs;            /* those that tasks' rows use */
	unsigned drill_down_inputs; /* those of them that only the drill-down uses */
	double min_cpu;             /* percent of a CPU that a row must use to be highlighted */
	double max_switch_cost;     /* percent of the machine's CPU time */
	size_t max_descriptors;
};

/* An empty plan. */
struct plan *plan_allocate(void);
void plan_free(struct plan *plan);

/* A row's measures are its inputs, and then the plan's counters. */
static inline size_t plan_measures(const struct plan *plan)
{
	return INPUT_COUNT + plan->counters.len;
}

static inline const refs *plan_columns(const struct plan *plan, unsigned list)
{
	return &plan->columns[list < SCOPE_COUNT || plan->columns[list].len ? list : SCOPE_TASK];
}

static inline bool ref_equal(struct ref a, struct ref b)
{
	return a.kind == b.kind && a.index == b.index;
}

static inline struct ref field_ref(enum field field)
{
	return (struct ref){ REF_FIELD, field };
}

bool plan_has_rule(const struct plan *plan, enum rule_scope scope);

/* The fields that a list of columns shows or is sorted by, each as its FIELD_BIT. */
unsigned fields_in_use(const refs *columns, const char *sort);

bool refs_hold(const refs *list, struct ref ref);
void refs_insert(refs *list, size_t at, struct ref ref);

const char *plan_name_of(const struct plan *plan, struct ref column);
const char *plan_title_of(const struct plan *plan, struct ref column);

/* These also know the titles of earlier releases, by which scripts may sort. */
bool plan_column_has_title(const struct plan *plan, struct ref column, const char *title);
bool metric_had_title(const char *metric, const char *title);

/* Sets the entry of `used` for each measure on which a column's value depends in this scope. */
void plan_mark_measures(const struct plan *plan, struct ref column, enum scope scope, bool *used);

/* Whether a column's value depends on this counter, in this scope. */
bool plan_uses_counter(const struct plan *plan, struct ref column, enum scope scope,
		       size_t counter);

bool threshold_passed(struct threshold threshold, double number);
const char *comparison_symbol(enum comparison comparison);
