/* The path from the root of a top-down tree to its worst node, and the verdict that it gives. */
#pragma once

#include "model/topdown.h"

#define TOPDOWN_VERDICT_SIZE 256

/* What is known of one node's children. A zeroed one has not been judged. */
struct topdown_choice {
	bool judged;
	size_t worst; /* NO_NODE if every child is too small to matter */
	size_t rival; /* it has been clearly worse than `worst` in the latest `lead` frames */
	unsigned lead;
};

/*
 * Takes in one frame. `values` and `choices` have an item for each node. A node's first choice is
 * made at once, and gives way only to a child that is clearly worse in several frames in a row.
 */
void topdown_judge(const struct topdown *tree, const struct value *values,
		   struct topdown_choice *choices);

/* The next node on the path, or NO_NODE. */
static inline size_t topdown_worst_child(const struct topdown_choice *choices, size_t node)
{
	return choices[node].judged ? choices[node].worst : NO_NODE;
}

bool topdown_is_on_path(const struct topdown *tree, const struct topdown_choice *choices,
			size_t node);

/* Whether the node and its ancestors are over their limits, without which it means little. */
bool topdown_is_over_limit(const struct topdown *tree, const struct value *values, size_t node);

/* Writes "48% of slots wait for memory, mostly DRAM". False if the root has no known child. */
bool topdown_verdict(const struct topdown *tree, const struct value *values,
		     const struct topdown_choice *choices, size_t root,
		     char verdict[TOPDOWN_VERDICT_SIZE]);
