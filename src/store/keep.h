/* How much of a folder's recording is kept, as `--keep` says. */
#pragma once

#include <stdint.h>

#include "util/error.h"

struct keep {
	uint64_t bytes, age_ns; /* 0 is no limit */
};

/* Sets the one limit that the text names: a size such as 2G, or an age such as 7d. */
bool keep_parse(struct keep *keep, const char *text, struct error *error);
