/* The command line of `ptop stat`, which is `perf stat`'s. */
#pragma once

#include "collect/inherit/request.h"
#include "output/perf_stat.h"
#include "stat/control.h"

/* The text of one -e, -G or --filter. Their order says which events the last two are for. */
struct stat_choice {
	const char *list;
	bool of_cgroups, is_filter;
};

struct stat_options {
	/* What to count */
	VEC(struct stat_choice) choices;
	VEC(const char *) metric_lists;
	const char *config_path;
	const char *ports; /* of --iostat, or NULL for all */
	const char *core_type, *each_cgroup;
	unsigned detail;
	unsigned topdown_level; /* 0: the deepest that is built in */
	enum event_mode mode;
	bool null_run, one_group, no_merge, metric_no_group;
	bool topdown, transaction, smi_cost, iostat;

	/* Where and when */
	struct inherit_request request;
	const char *id_list; /* as typed, for the title */
	uint64_t interval_ns, timeout_ns;
	uint64_t interval_count;
	uint64_t repeats; /* 0: until interrupted */
	struct control control;
	char *pre, *post;
	bool sync;

	/* What to print */
	bool summary, no_csv_summary, interval_clear, run_table;
	bool metric_only, no_scale, percore_show_thread, no_big_num;
	bool topdown_as_tree; /* and not in columns, if the table has one row */
	bool quiet, help, append;
	unsigned verbose;
	enum perf_form form;
	int log_fd; /* 0 if there is none */
	const char *separator;
	const char *output;
};
