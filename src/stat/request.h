/* What `ptop stat` is asked to count. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "output/perf_stat.h"
#include "util/vec.h"

/* The text of one -e or -G. Their order says which events a cgroup is for. */
struct stat_choice {
	const char *list;
	bool of_cgroups;
};

struct stat_request {
	VEC(struct stat_choice) choices;
	VEC(const char *) metric_lists;
	const char *config_path;
	unsigned detail;

	char **command; /* or NULL; beside another target it only sets how long to count */
	VEC(pid_t) ids; /* from -p or -t */
	bool ids_are_threads;
	bool all_cpus;
	const char *cpu_list;
	bool no_inherit;
	enum stat_split split;
	uint64_t delay_ns;
};

static inline bool request_names_cpus(const struct stat_request *request)
{
	return request->all_cpus || request->cpu_list;
}

static inline bool request_counts_command(const struct stat_request *request)
{
	return request->command && !request->ids.len && !request_names_cpus(request);
}
