/* An error message, which functions pass up to the caller that can show it. */
#pragma once

#include <stdbool.h>

#include "util/alloc.h"

struct error {
	char text[512];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Both evaluate to false, for use as `return fail(...)`. fail_within adds a prefix. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_within(...) (error_prefix(__VA_ARGS__), false)
