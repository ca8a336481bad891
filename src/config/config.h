/* A configuration in which every value has been checked. */
#pragma once

#include "config/document.h"
#include "host/cpu_model.h"
#include "model/plan.h"

#define MIN_DELAY 0.05
#define MAX_DELAY 86400
#define MAX_METRIC_CHAIN 256

struct named_event {
	char *name;
	struct event event;
};

struct group_def {
	char *name;
	VEC(struct named_event) events;
	unsigned scopes;
	bool built_in;
	bool packed; /* packer.c made it */
	bool sealed; /* it takes no further events */
};

typedef VEC(struct group_def) group_defs;
typedef VEC(char *) string_list;

void string_list_done(string_list *list);

struct table_metric;
struct imported_metrics;

struct metric_def {
	const struct section *section;
	size_t number; /* its index in config.metrics; those that are imported follow them */
	const struct table_metric *listed; /* NULL unless it is from the vendor's tables */
	const char *problem;               /* NULL, or why an imported one cannot be worked out */
	char *text;                        /* of the formula, with the machine's facts in it */
	struct formula formula;
	char *gate_text;
	struct formula gate;
	struct threshold warn, bad, gate_limit;
	int decimals; /* -1: as many as suit the number */
	int chain;    /* how many metrics deep its formula goes, with itself */
};

struct screen_def {
	const struct section *section;
	string_list columns[COLUMN_LISTS];
	string_list interactive_columns;
	/* What was chosen in Setup. Only the live screen has these, and a name may be unknown. */
	string_list saved[COLUMN_LISTS];
};

/* One of a screen's COLUMN_LISTS, or the list that stands in for it. */
const string_list *screen_columns(const struct screen_def *screen, unsigned list, bool interactive);

struct condition_def {
	char *text; /* of the formula */
	struct formula formula;
	bool is_load;
	struct threshold limit;
};

struct alert_def {
	const struct section *section;
	enum rule_scope scope;
	enum scope rows;
	VEC(struct condition_def) conditions;
	unsigned inputs; /* that its formulas read, through metrics too */
	uint64_t for_ns, profile_ns, timeout_ns;
	const char *run; /* or NULL */
};

/* A file with alerts that root has read, and that another user can change. */
struct exposed_file {
	const char *name; /* as its settings' places have it */
	struct error why;
};

struct config {
	struct document document;
	double delay;
	double min_cpu;
	double max_switch_cost;
	size_t max_descriptors;
	size_t history_bytes;
	size_t max_exported;
	const struct plan *recorded; /* if set, only its events can be used */
	const char *screen;          /* NULL: chosen by what counts */
	VEC(struct event) aliases;
	group_defs groups;
	VEC(struct metric_def) metrics;
	struct imported_metrics *imported;
	/* These two must be set before a metric of the tables is first named. */
	bool table_thresholds; /* they may count further metrics for the sake of their thresholds */
	bool whole_cores;      /* each row has all of a core's hardware threads */
	VEC(struct screen_def) screens;
	string_list warnings;         /* of mistakes that do not stop ptop */
	VEC(struct alert_def) alerts; /* those that are switched on */
	VEC(struct exposed_file) exposed_files;
};

/* Merges the built-in files, /etc/ptop.ini, the user's file, and `path` unless it is NULL. */
struct config *config_load(const char *path, struct error *error);

/* Loads likewise for a recording that was made on `cpu`. The plan must outlive the result. */
struct config *config_load_for(const char *path, const struct plan *recorded, const char *cpu,
			       struct error *error);

/* Describes a CPU in the form that the first line of a built-in file matches. */
void config_name_cpu(const struct cpu_model *model, char *cpu, size_t size);

/* Merges the built-in files and this text, and reads no file. */
struct config *config_from_text(const char *name, const char *text, struct error *error);
void config_free(struct config *config);

/* -1 if there is none, or if a metric or a short name hides it. */
int config_field(const struct config *config, const char *name);
/* Finds an ini file's metric, or else one of the vendor's tables or of the recording. */
const struct metric_def *config_metric(const struct config *config, const char *name);
void metric_def_done(struct metric_def *metric);

/*
 * Parses a formula and checks its names. `*text` is replaced if the formula has facts about the
 * machine in it, by a text that has their numbers.
 */
bool config_formula(const struct config *config, struct formula *formula, char **text,
		    struct error *error);

const struct screen_def *config_screen(const struct config *config, const char *name,
				       struct error *error);

/* Takes over the lists. If there is no such screen, it is made, provided that it has tasks'
 * columns. */
void config_save_screen(struct config *config, const char *name, string_list lists[COLUMN_LISTS]);
void config_forget_saved_screens(struct config *config);
bool screen_is_saved(const struct screen_def *screen);

/* Whether only Setup has made it, and no file of the configuration has it. */
static inline bool screen_is_made(const struct screen_def *screen)
{
	return !screen->columns[SCOPE_TASK].len;
}

/* Prints them on standard error. */
void config_print_warnings(const struct config *config);

/* Parses an event's name, which may be a short name from [events]. */
bool config_event(const struct config *config, const char *name, struct event *event,
		  struct error *error);

/* Appends a group for each pair of braces, and for each event outside them; or one for all. */
bool config_event_groups(const struct config *config, const char *text, group_defs *groups,
			 bool one_group, struct error *error);
void group_defs_done(group_defs *groups);

/* Whether a name is a metric, an event, or else a field (in a column) or an input (in a formula).
 */
bool config_check_name(const struct config *config, const char *name, bool is_column,
		       struct error *error);

/* Whether a name is a field, a metric or an event. */
bool config_check_column(const struct config *config, const char *name, struct error *error);

static inline const char *section_text(const struct section *section, enum key key)
{
	return section->settings[key].value;
}
