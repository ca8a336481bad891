#include "view/tree.h"

#define MAX_DRAWN_DEPTH 63

struct node {
	const struct row *row;
	struct node *parent, *first_child, *next_sibling;
	uint64_t id; /* a process's pid, or a sum's id */
	UT_hash_handle hh;
};

static struct node *find_parent(struct node *parents, const struct row *row)
{
	struct node *parent;

	if (row->sum && row->sum->parent) {
		HASH_FIND(hh, parents, &row->sum->parent->id, sizeof(uint64_t), parent);
		return parent;
	}
	if (!row->task)
		return NULL;
	const struct task_info *info = &row->task->info;
	uint64_t pid = (uint64_t)(row->kind == ROW_THREAD ? info->pid : info->ppid);

	HASH_FIND(hh, parents, &pid, sizeof(pid), parent);
	/* A stale parent id may name a later process, even a descendant. */
	for (const struct node *above = parent; above; above = above->parent)
		if (above->row == row)
			return NULL;
	return parent && parent->row->task->info.start_ns <= info->start_ns ? parent : NULL;
}

static void link_nodes(struct node *nodes, size_t count, struct node *root)
{
	struct node *parents = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct row *row = nodes[i].row;

		if (row->kind != ROW_PROCESS && row->kind != ROW_CGROUP && row->kind != ROW_TOTAL)
			continue;
		nodes[i].id = row->sum ? row->sum->id : (uint64_t)row->task->info.pid;
		HASH_ADD(hh, parents, id, sizeof(uint64_t), &nodes[i]);
	}
	for (size_t i = count; i--;) {
		struct node *parent = find_parent(parents, nodes[i].row);

		nodes[i].parent = parent ? parent : root;
		nodes[i].next_sibling = nodes[i].parent->first_child;
		nodes[i].parent->first_child = &nodes[i];
	}
	HASH_CLEAR(hh, parents);
}

static bool is_collapsed(const struct node *node, const struct view_options *options)
{
	vec_each(key, &options->collapsed)
		if (*key == row_key_of(node->row))
			return node->first_child && !options->process_id;
	return false;
}

void tree_arrange(struct listing *listing, const struct view_options *options)
{
	size_t count = listing->lines.len;
	struct node *nodes = xcalloc(count, sizeof(*nodes));
	struct node root = { 0 };
	uint64_t continuing = 0;
	int depth = 0;

	for (size_t i = 0; i < count; i++)
		nodes[i].row = listing->lines.items[i].row;
	link_nodes(nodes, count, &root);
	listing->lines.len = 0;
	for (const struct node *node = root.first_child; node;) {
		int drawn_depth = depth < MAX_DRAWN_DEPTH ? depth : MAX_DRAWN_DEPTH;
		uint64_t bit = drawn_depth > 0 ? UINT64_C(1) << (drawn_depth - 1) : 0;
		bool collapsed = is_collapsed(node, options);

		continuing = node->next_sibling ? continuing | bit : continuing & ~bit;
		*vec_push(&listing->lines) = (struct line){ .row = node->row,
							    .depth = drawn_depth,
							    .continuing = continuing,
							    .collapsed = collapsed };
		if (node->first_child && !collapsed) {
			node = node->first_child;
			depth++;
			continue;
		}
		for (; node && !node->next_sibling; depth--)
			node = node->parent;
		node = node ? node->next_sibling : NULL;
	}
	free(nodes);
}
