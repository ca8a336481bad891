/* The command line of `ptop compare`. */
#pragma once

#include "stat/options.h"

#define MOST_COMMANDS 26 /* Each goes by a letter. */
#define MOST_ROUNDS 100000
#define AUTOMATIC_WARMUP (-1L)

enum compare_format {
	COMPARE_TABLE,
	COMPARE_JSON,
	COMPARE_MARKDOWN,
};

struct compare_options {
	char **commands; /* the first is the baseline */
	size_t command_count;
	const char *prepare;
	bool shell;
	long rounds; /* 0: as many as fit in the duration */
	long warmup;
	long seed;
	uint64_t duration_ns;
	struct stat_options stat; /* how each run is counted */
	bool events_chosen;
	const char *metric;
	double margin;     /* as a fraction */
	double fail_above; /* as a fraction; NaN if there is no limit */
	bool functions;
	enum compare_format format;
	const char *output;
	bool help;
};
