#include "model/rollup.h"

#define MAX_ROLLUP_DEPTH 128

uint64_t rollup_id(uint64_t parent_id, const char *label)
{
	uint64_t hash = (parent_id + 1) * UINT64_C(0x9e3779b97f4a7c15);

	while (*label)
		hash = (hash ^ (unsigned char)*label++) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}

struct rollup_node *rollup_find(const struct rollup *rollup, uint64_t id)
{
	struct rollup_node *node;

	HASH_FIND(hh, rollup->nodes, &id, sizeof(id), node);
	return node;
}

struct rollup_node *rollup_node(struct rollup *rollup, const struct plan *plan, uint64_t id,
				struct rollup_node *parent, const char *label)
{
	struct rollup_node *node = rollup_find(rollup, id);

	if (node)
		return node;
	node = xcalloc(1, sizeof(*node));
	node->id = id;
	/* Each sample is added to every ancestor, so a hostile recording must not nest deeply. */
	node->parent = parent && parent->depth == MAX_ROLLUP_DEPTH ? parent->parent : parent;
	node->depth = node->parent ? node->parent->depth + 1 : 0;
	node->label = xstrdup(label);
	figures_init(&node->figures, plan, SCOPE_TASK);
	HASH_ADD(hh, rollup->nodes, id, sizeof(id), node);
	return node;
}

void rollup_clear(struct rollup *rollup)
{
	struct rollup_node *node = rollup->nodes;

	HASH_CLEAR(hh, rollup->nodes);
	for (struct rollup_node *next; node; node = next) {
		next = node->hh.next;
		figures_done(&node->figures);
		free(node->label);
		free(node);
	}
}

void rollup_add(struct rollup_node *node, const struct figures *figures, const struct plan *plan)
{
	for (; node; node = node->parent)
		figures_add(&node->figures, figures, plan, 0);
}

void rollup_list(struct rollup *rollup, struct frame *frame, enum row_kind kind,
		 size_t least_members, uint64_t interval_ns)
{
	for (struct rollup_node *node = rollup->nodes; node; node = node->hh.next) {
		/* Totals follow sleepers only so that their time is there once they have run. */
		if (node->members < least_members || (kind == ROW_TOTAL && !node->figures.ran &&
						      frame->plan->inputs & BUDGET_INPUTS))
			continue;
		frame_finish_figures(frame, &node->figures, false, interval_ns);
		*vec_push(&frame->rows) =
			(struct row){ kind, .figures = &node->figures, .sum = node };
	}
}
