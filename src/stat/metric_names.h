/* The metrics that a list of -M names. */
#pragma once

#include "config/config.h"

/* Appends the names by which the planner knows them. A group gives all of its metrics. */
bool metric_names_add(string_list *names, const struct config *config, const char *list,
		      struct error *error);

/* Appends the first level of top-down, as the built-in configuration has it. */
bool metric_names_add_level_one(string_list *names, const struct config *config,
				struct error *error);

/* What to print after the metric's value, as "%  tma_retiring". The caller frees it. */
char *metric_label(const struct config *config, const char *name);
