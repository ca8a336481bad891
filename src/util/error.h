/* A failure in words, handed up to whoever can show it. */
#pragma once

#include <stdbool.h>

#include "util/alloc.h"

struct error {
	char text[512];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Both give false, so that `return fail(...)` reads well. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_within(...) (error_prefix(__VA_ARGS__), false)
