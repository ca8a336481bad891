/* The callers and the callees of one function, as the lines of two trees that open and close. */
#pragma once

#include "view/call_tree.h"

struct call_outline_line {
	struct call_node *node; /* A root is the function itself, and heads its tree. */
	enum call_direction direction;
	bool has_children, open;
};

struct opened_node {
	uint64_t id;
	bool open;
};

struct call_outline {
	struct call_tree trees[2]; /* by direction */
	VEC(struct call_outline_line) lines;
	size_t cursor;
	uint64_t cursor_id;
	VEC(struct opened_node) choices; /* the branches that the user has opened or closed */
};

/* The cursor and the open branches stay, if the function has the same name as before. */
void call_outline_set(struct call_outline *outline, const struct profile *profile,
		      const struct function *function, bool folds_kernel);
void call_outline_done(struct call_outline *outline);

void call_outline_move_to(struct call_outline *outline, long line);

/* Opens the cursor's branch, or steps into it if it is open. */
void call_outline_open(struct call_outline *outline);

/* Closes the cursor's branch, or steps out of it if it is closed. */
void call_outline_close(struct call_outline *outline);
