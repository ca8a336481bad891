/* Rows that are sums of others: cgroups, exited processes by name, and totals over the run. */
#pragma once

#include "model/frame.h"

struct rollup_node {
	uint64_t id;
	struct rollup_node *parent;
	char *label;
	size_t name_at; /* where its own name starts in the label, after its ancestors' */
	const char *user;
	uid_t uid;
	unsigned depth;
	size_t members;
	struct figures figures;
	UT_hash_handle hh;
};

struct rollup {
	struct rollup_node *nodes;
};

/* An id for a label under a parent's id, the same in every frame. */
uint64_t rollup_id(uint64_t parent_id, const char *label);

struct rollup_node *rollup_find(const struct rollup *rollup, uint64_t id);
struct rollup_node *rollup_node(struct rollup *rollup, const struct plan *plan, uint64_t id,
				struct rollup_node *parent, const char *label);
void rollup_clear(struct rollup *rollup);

/* Adds to the node and to all its ancestors. */
void rollup_add(struct rollup_node *node, const struct figures *figures, const struct plan *plan);

/* Finishes the figures of the nodes with at least that many members, and gives them rows. */
void rollup_list(struct rollup *rollup, struct frame *frame, enum row_kind kind,
		 size_t least_members, uint64_t interval_ns);
