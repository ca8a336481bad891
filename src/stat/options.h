/* The command line of `ptop stat`, which is `perf stat`'s. */
#pragma once

#include "collect/inherit/request.h"
#include "output/perf_stat.h"

/* The text of one -e or -G. Their order says which events a cgroup is for. */
struct stat_choice {
	const char *list;
	bool of_cgroups;
};

struct stat_options {
	VEC(struct stat_choice) choices;
	VEC(const char *) metric_lists;
	const char *config_path;
	unsigned detail;
	struct inherit_request request;
	const char *id_list; /* as typed, for the title */
	uint64_t interval_ns, timeout_ns;
	uint64_t interval_count;
	uint64_t repeats; /* 0: until interrupted */
	bool summary;
	enum perf_form form;
	const char *separator;
	bool no_big_num;
	const char *output;
	bool append;
	int log_fd; /* 0 if there is none */
	bool help;
};
