/* The top-down tree: which metrics divide a core's issue slots, and how they nest. */
#pragma once

#include "model/figures.h"

#define NO_NODE SIZE_MAX

/* A node of level 0 is the root of one core type's tree, and has no metric. */
struct topdown_node {
	char *metric;       /* its name in a configuration and in a plan */
	char *title;        /* its name in printed columns */
	char *label;        /* in words; for a root the core type, or empty if there is only one */
	char *explanation;  /* untrusted, as all texts from tables are */
	char *sample;       /* the event whose samples locate it */
	const char *phrase; /* what the slots do, as "wait for memory"; may be NULL */
	const char *advice; /* may be NULL */
	double limit;       /* percent above which it deserves attention */
	bool useful;        /* its slots are work done, and not a loss */
	int level;
	size_t parent;
	size_t end; /* the nodes up to here are its descendants */
};

struct topdown {
	VEC(struct topdown_node) nodes; /* each before its descendants */
	int depth;
	bool from_tables;
};

#define each_topdown_root(root, tree) \
	for (size_t root = 0; root < (tree)->nodes.len; root = (tree)->nodes.items[root].end)

#define each_topdown_child(child, tree, node)                                  \
	for (size_t child = (node) + 1; child < (tree)->nodes.items[node].end; \
	     child = (tree)->nodes.items[child].end)

static inline bool topdown_has_children(const struct topdown *tree, size_t node)
{
	return tree->nodes.items[node].end > node + 1;
}

void topdown_free(struct topdown *tree);

/* The node's metric in the plan, or REF_NONE. */
struct ref topdown_ref(const struct topdown_node *node, const struct plan *plan);

/* Gives a value for each node, to be freed. One that the plan lacks is PTOP_UNMONITORED. */
struct value *topdown_values(const struct topdown *tree, const struct plan *plan,
			     const struct figures *figures);
