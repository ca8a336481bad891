/* A profile's stacks, merged into a tree. A node's children are worked out on first use. */
#pragma once

#include "profile/result.h"

enum call_node_kind {
	NODE_FUNCTION,
	NODE_ALL,     /* the root of a flame graph */
	NODE_PROCESS, /* all processes of one name, if there are several names */
	NODE_CUT,     /* the callers that a cut stack lacks */
};

struct stack_cursor;

struct call_node {
	enum call_node_kind kind;
	const char *name; /* untrusted */
	const struct function *function;
	bool folded; /* It stands for all the kernel's frames in its stacks. */
	uint64_t id; /* comes from the names on its path, so it is the same in a later profile */
	int depth;
	struct weight total;
	struct call_node *parent;
	/* The rest is private. */
	size_t key;
	struct stack_cursor *cursors;
	size_t cursor_count;
	bool expanded;
	struct call_node *children;
	size_t child_count;
};

enum call_direction {
	TO_CALLEES,
	TO_CALLERS,
};

enum call_order {
	ORDER_BY_NAME, /* which keeps a live graph's frames in their places */
	ORDER_BY_WEIGHT,
};

struct call_tree {
	const struct profile *profile;
	struct call_node *root; /* NULL in a zeroed tree */
	enum call_direction direction;
	enum call_order order;
	bool folds_kernel;
	VEC(const char *) processes;
	struct stack_cursor *spare_cursors;
	uint64_t *by_key; /* scratch space, which is all zeros between calls */
};

/* Both free what the tree held. The profile must outlast the use of the tree. */
void call_tree_of_all(struct call_tree *tree, const struct profile *profile, bool folds_kernel);
/* A recursive function is taken at its outermost call, so that each stack counts once. */
void call_tree_of_function(struct call_tree *tree, const struct profile *profile,
			   const struct function *function, enum call_direction direction,
			   bool folds_kernel);
void call_tree_done(struct call_tree *tree);

/* Returns the first of `*count` children. */
struct call_node *call_children(struct call_tree *tree, struct call_node *node, size_t *count);
struct call_node *call_heaviest_child(struct call_tree *tree, struct call_node *node);

/* Follows most of the function's samples down to it, or to the folded frame that hides it. */
struct call_node *call_tree_locate(struct call_tree *tree, const struct function *function);
bool call_is_within(const struct call_node *node, const struct call_node *ancestor);

/* The ids from below the root to a node. It names that node in later profiles too. */
typedef VEC(uint64_t) call_path;

void call_path_set(call_path *path, const struct call_node *node);

/* Goes along the path as far as this tree has it. */
struct call_node *call_path_follow(const call_path *path, struct call_tree *tree);
