/* --topdown and --td-level: which nodes to count, and how to print them as a tree. */
#pragma once

#include <stdio.h>

#include "config/topdown.h"

/*
 * Adds to `names` the metrics of the nodes down to `level`, a level at a time. Level 0 is the
 * deepest that is built in. `*tree` stays NULL where level 1 is best shown by the topdown screen's
 * metrics.
 */
bool stat_topdown_choose(struct topdown **tree, const struct config *config, unsigned level,
			 const char *core_type, string_list *names, struct error *error);

/* Gives the plan's metrics, and the nodes, the names that are printed. */
void stat_topdown_entitle(struct topdown *tree, struct plan *plan);

/* Prints the nodes that the plan has, with a verdict for each core type. */
void stat_topdown_print(const struct topdown *tree, const struct plan *plan,
			const struct figures *figures, FILE *out);
