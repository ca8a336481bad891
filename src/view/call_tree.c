#include "view/call_tree.h"

#include "model/rollup.h"

#define NO_KEY SIZE_MAX
#define CUT_NAME "[cut]"

/*
 * A stack's place in the tree. The cursors of a node are next to each other, and expanding it sorts
 * them by the key of the child that each goes on to.
 */
struct stack_cursor {
	const struct profile_stack *stack;
	size_t at; /* the index of its frame; the stack's depth before the outermost one */
	size_t key;
};

/* The keys of functions are their indexes. That of a cut follows, and then those of processes. */
static size_t cut_key(const struct call_tree *tree)
{
	return tree->profile->functions.len;
}

static size_t process_key(struct call_tree *tree, const struct profile_stack *stack)
{
	const char *name = stack->process ? stack->process : "[unknown]";
	size_t i = tree->processes.len;

	while (i && tree->processes.items[i - 1] != name &&
	       strcmp(tree->processes.items[i - 1], name) != 0)
		i--;
	if (i)
		return cut_key(tree) + i;
	*vec_push(&tree->processes) = name;
	return cut_key(tree) + tree->processes.len;
}

static const struct function *function_at(const struct profile_stack *stack, size_t at)
{
	return stack->frames[at]->function;
}

/* These functions only lead into the kernel, on x86-64 or on arm64, whatever the cause. */
static bool is_way_in(const struct function *function)
{
	static const char *const parts[] = { "entry_", "do_syscall_", "_sys_call", "el0",
					     "invoke_syscall" };

	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		if (strstr(function->symbol, parts[i]))
			return true;
	return false;
}

/* The frames from `entry` inwards go by the name of the system call or fault that they serve. */
static const struct function *name_kernel_frames(const struct profile_stack *stack, size_t entry)
{
	for (size_t at = entry + 1; at--;)
		if (!is_way_in(function_at(stack, at)))
			return function_at(stack, at);
	return function_at(stack, entry);
}

static bool folds_below(const struct call_tree *tree, const struct call_node *node)
{
	return tree->folds_kernel && tree->direction == TO_CALLEES && node->function &&
	       !node->function->kernel;
}

static size_t step_to_callee(struct call_tree *tree, const struct call_node *node,
			     struct stack_cursor *cursor)
{
	const struct profile_stack *stack = cursor->stack;

	if (node->kind == NODE_ALL && tree->processes.len > 1)
		return process_key(tree, stack);
	if (stack->cut && (node->kind == NODE_ALL || node->kind == NODE_PROCESS))
		return cut_key(tree);
	if (!cursor->at || node->folded)
		return NO_KEY;
	const struct function *function = function_at(stack, --cursor->at);

	if (function->kernel && folds_below(tree, node))
		function = name_kernel_frames(stack, cursor->at);
	return function->index;
}

static size_t step_to_caller(const struct call_tree *tree, const struct call_node *node,
			     struct stack_cursor *cursor)
{
	if (node->kind == NODE_CUT)
		return NO_KEY;
	if (++cursor->at < cursor->stack->depth)
		return function_at(cursor->stack, cursor->at)->index;
	return cursor->stack->cut ? cut_key(tree) : NO_KEY;
}

static uint64_t id_of(uint64_t parent_id, const struct call_node *node)
{
	uint64_t id = rollup_id(parent_id + node->kind, node->name);

	return node->function ? rollup_id(id + node->function->inlined, node->function->object)
			      : id;
}

static struct call_node new_child(const struct call_tree *tree, struct call_node *parent,
				  size_t key)
{
	struct call_node child = { .parent = parent, .depth = parent->depth + 1, .key = key };

	if (key < cut_key(tree)) {
		child.function = tree->profile->functions.items[key];
		child.name = child.function->symbol;
		child.folded = child.function->kernel && folds_below(tree, parent);
	} else if (key == cut_key(tree)) {
		child.kind = NODE_CUT;
		child.name = CUT_NAME;
	} else {
		child.kind = NODE_PROCESS;
		child.name = tree->processes.items[key - cut_key(tree) - 1];
	}
	child.id = id_of(parent->id, &child);
	return child;
}

static int compare_names(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;
	int order = a->kind != b->kind ? ORDER(a->kind, b->kind) : strcmp(a->name, b->name);

	return order ? order : ORDER(a->id, b->id);
}

static int compare_weights(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;
	int order = ORDER(b->total.events, a->total.events);

	return order ? order : compare_names(a, b);
}

/* Gives each child a run of the node's cursors. Those whose stack ends here go last. */
static void share_out_cursors(struct call_tree *tree, struct call_node *node)
{
	struct stack_cursor *next = node->cursors;

	memcpy(tree->spare_cursors, node->cursors, node->cursor_count * sizeof(*next));
	for (size_t i = 0; i < node->child_count; i++) {
		node->children[i].cursors = next;
		next += node->children[i].cursor_count;
		node->children[i].cursor_count = 0;
	}
	for (size_t i = 0; i < node->cursor_count; i++) {
		const struct stack_cursor *cursor = &tree->spare_cursors[i];

		if (cursor->key == NO_KEY) {
			*next++ = *cursor;
			continue;
		}
		struct call_node *child = &node->children[tree->by_key[cursor->key] - 1];

		child->cursors[child->cursor_count++] = *cursor;
	}
	for (size_t i = 0; i < node->child_count; i++)
		tree->by_key[node->children[i].key] = 0;
}

static void expand(struct call_tree *tree, struct call_node *node)
{
	VEC(struct call_node) children = { 0 };

	node->expanded = true;
	for (size_t i = 0; i < node->cursor_count; i++) {
		struct stack_cursor *cursor = &node->cursors[i];

		cursor->key = tree->direction == TO_CALLEES ? step_to_callee(tree, node, cursor)
							    : step_to_caller(tree, node, cursor);
		if (cursor->key == NO_KEY)
			continue;
		if (!children.len || !tree->by_key[cursor->key]) {
			*vec_push(&children) = new_child(tree, node, cursor->key);
			tree->by_key[cursor->key] = children.len;
		}
		struct call_node *child = &children.items[tree->by_key[cursor->key] - 1];

		child->cursor_count++;
		weight_add(&child->total, &cursor->stack->weight);
	}
	node->children = children.items;
	node->child_count = children.len;
	share_out_cursors(tree, node);
	/* A stack that only read the counters for IPC has no samples. */
	node->child_count = 0;
	vec_each(child, &children)
		if (child->total.samples)
			children.items[node->child_count++] = *child;
	children.len = node->child_count;
	vec_sort(&children, tree->order == ORDER_BY_NAME ? compare_names : compare_weights);
}

struct call_node *call_children(struct call_tree *tree, struct call_node *node, size_t *count)
{
	if (!node->expanded)
		expand(tree, node);
	*count = node->child_count;
	return node->children;
}

struct call_node *call_heaviest_child(struct call_tree *tree, struct call_node *node)
{
	size_t count;
	struct call_node *children = call_children(tree, node, &count), *best = NULL;

	for (size_t i = 0; i < count; i++)
		if (!best || children[i].total.events > best->total.events)
			best = &children[i];
	return best;
}

static void free_children(struct call_node *node)
{
	for (size_t i = 0; i < node->child_count; i++)
		free_children(&node->children[i]);
	free(node->children);
}

void call_tree_done(struct call_tree *tree)
{
	if (tree->root) {
		free_children(tree->root);
		free(tree->root->cursors);
	}
	free(tree->root);
	free(tree->spare_cursors);
	free(tree->by_key);
	vec_free(&tree->processes);
	*tree = (struct call_tree){ 0 };
}

static void start_tree(struct call_tree *tree, const struct profile *profile, struct call_node root)
{
	call_tree_done(tree);
	tree->profile = profile;
	tree->spare_cursors = xcalloc(profile->stacks.len + 1, sizeof(*tree->spare_cursors));
	/* There cannot be more processes than stacks. */
	tree->by_key = xcalloc(cut_key(tree) + 1 + profile->stacks.len, sizeof(*tree->by_key));
	tree->root = xcalloc(1, sizeof(root));
	*tree->root = root;
	tree->root->cursors = xcalloc(profile->stacks.len + 1, sizeof(*root.cursors));
}

static void add_to_root(struct call_tree *tree, const struct profile_stack *stack, size_t at)
{
	tree->root->cursors[tree->root->cursor_count++] = (struct stack_cursor){ stack, at };
	weight_add(&tree->root->total, &stack->weight);
}

void call_tree_of_all(struct call_tree *tree, const struct profile *profile, bool folds_kernel)
{
	start_tree(tree, profile, (struct call_node){ NODE_ALL, "all" });
	tree->folds_kernel = folds_kernel;
	vec_each(stack, &profile->stacks) {
		add_to_root(tree, *stack, (*stack)->depth);
		process_key(tree, *stack);
	}
}

/* Returns the index of its outermost frame, or the stack's depth if it has none. */
static size_t find_in_stack(const struct profile_stack *stack, const struct function *function)
{
	for (size_t at = stack->depth; at--;)
		if (function_at(stack, at) == function)
			return at;
	return stack->depth;
}

void call_tree_of_function(struct call_tree *tree, const struct profile *profile,
			   const struct function *function, enum call_direction direction,
			   bool folds_kernel)
{
	start_tree(tree, profile, (struct call_node){ NODE_FUNCTION, function->symbol, function });
	tree->root->id = id_of(direction, tree->root);
	tree->direction = direction;
	tree->order = ORDER_BY_WEIGHT;
	tree->folds_kernel = folds_kernel;
	vec_each(stack, &profile->stacks) {
		size_t at = find_in_stack(*stack, function);

		if (at < (*stack)->depth)
			add_to_root(tree, *stack, at);
	}
}

typedef VEC(struct stack_cursor) cursor_list;

/* Steps the cursors on from the node, and keeps those that go to the child that gets the most. */
static struct call_node *follow_most(struct call_tree *tree, struct call_node *node,
				     cursor_list *cursors)
{
	size_t count, best = NO_KEY, kept = 0;
	struct call_node *children = call_children(tree, node, &count);
	uint64_t *events = tree->by_key;

	vec_each(cursor, cursors) {
		cursor->key = step_to_callee(tree, node, cursor);
		if (cursor->key == NO_KEY)
			continue;
		events[cursor->key] += cursor->stack->weight.events;
		if (best == NO_KEY || events[cursor->key] > events[best])
			best = cursor->key;
	}
	vec_each(cursor, cursors) {
		if (cursor->key != NO_KEY)
			events[cursor->key] = 0;
		if (cursor->key == best)
			cursors->items[kept++] = *cursor;
	}
	cursors->len = kept;
	for (size_t i = 0; i < count; i++)
		if (children[i].key == best)
			return &children[i];
	return NULL;
}

struct call_node *call_tree_locate(struct call_tree *tree, const struct function *function)
{
	struct call_node *node = tree->root, *next;
	cursor_list cursors = { 0 };

	vec_each(stack, &tree->profile->stacks)
		if (find_in_stack(*stack, function) < (*stack)->depth)
			*vec_push(&cursors) = (struct stack_cursor){ *stack, (*stack)->depth };
	while (node->function != function && (next = follow_most(tree, node, &cursors)))
		node = next;
	vec_free(&cursors);
	return node;
}

bool call_is_within(const struct call_node *node, const struct call_node *ancestor)
{
	while (node && node != ancestor)
		node = node->parent;
	return node;
}

void call_path_set(call_path *path, const struct call_node *node)
{
	path->len = 0;
	vec_extend(path, (size_t)node->depth + 1);
	for (path->len--; node->parent; node = node->parent)
		path->items[node->depth - 1] = node->id;
}

struct call_node *call_path_follow(const call_path *path, struct call_tree *tree)
{
	struct call_node *node = tree->root;

	vec_each(id, path) {
		size_t count, i = 0;
		struct call_node *children = call_children(tree, node, &count);

		while (i < count && children[i].id != *id)
			i++;
		if (i == count)
			break;
		node = &children[i];
	}
	return node;
}
