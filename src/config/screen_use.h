/* Decides whether a screen has anything to show, given which events count. */
#pragma once

#include "config/config.h"

typedef bool counter_test(const struct plan *plan, size_t counter, enum scope scope, void *context);

/* `plan` is the screen's, and `counts` is asked only about counters that need a PMU. */
bool screen_is_of_use(const struct config *config, const struct plan *plan, counter_test *counts,
		      void *context);
