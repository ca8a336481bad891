/* The command line of ptop profile. */
#pragma once

#include "profile/sample_source.h"

enum profile_format {
	PROFILE_TABLE,
	PROFILE_JSON,
	PROFILE_FOLDED,
	PROFILE_PERF,
};

struct profile_options {
	bool help;
	struct sample_source_request
		request; /* without its event, or the process of a thread or command */
	const char *event, *config, *output;
	char **command;
	uint64_t duration_ns;
	enum profile_format format;
	bool is_faulty; /* the named event opens, and fails its probe */
};

extern const char profile_usage[];

bool profile_options_parse(struct profile_options *options, int argc, char **argv,
			   struct error *error);

/* Sets the request's event: the one that was named, or else the best that works here. */
bool profile_options_choose_event(struct profile_options *options, struct error *error);
