/* The metrics of the vendor's tables, as definitions like those of an ini file. */
#pragma once

#include "config/config.h"
#include "counter/tables.h"

/*
 * Finds NAME, or PMU/NAME/, which chooses a core type or gets past an ini file's metric of the same
 * name. The tables are not read for a name that cannot be in them.
 */
const struct table_metric *config_find_table_metric(const struct config *config, const char *name);

/* The shortest name for which config_metric gives this one. */
void config_table_metric_name(const struct config *config, const struct table_metric *metric,
			      char *name, size_t size);

/* Its value is scaled to its unit, and it is past its `warn` when the vendor's threshold holds. */
const struct metric_def *config_table_metric(const struct config *config,
					     const struct table_metric *metric);

/* On a hybrid CPU, such a metric counts its events on its own core type only. */
bool table_metric_is_for_core_type(const struct table_metric *metric);

/* Fills an empty list with the names of the metrics' groups, each once and in order. */
void table_group_names(string_list *names);
