/* The command line of `ptop stat`, which is `perf stat`'s. */
#pragma once

#include "output/perf_stat.h"
#include "stat/request.h"
#include "util/error.h"

struct stat_options {
	struct stat_request request;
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

extern const char stat_usage[];

/* Call stat_options_done afterwards, whether or not this succeeds. */
bool stat_options_parse(struct stat_options *options, int argc, char **argv, struct error *error);
void stat_options_done(struct stat_options *options);
