#include "view/call_outline.h"

#include <sys/param.h>

#define SMALLEST_PART 20

static const int levels_at_first[] = { [TO_CALLERS] = 4, [TO_CALLEES] = 2 };

/* At first a branch is open if it has most of the samples, and its children are not all tiny. */
static bool is_open(struct call_outline *outline, struct call_node *node,
		    enum call_direction direction)
{
	struct call_tree *tree = &outline->trees[direction];
	uint64_t all = tree->root->total.events;

	vec_each(choice, &outline->choices)
		if (choice->id == node->id)
			return choice->open;
	return !node->depth ||
	       (node->depth < levels_at_first[direction] && node->total.events > all / 2 &&
		call_heaviest_child(tree, node)->total.events >= all / SMALLEST_PART);
}

static void add_lines(struct call_outline *outline, struct call_node *node,
		      enum call_direction direction)
{
	size_t count;
	struct call_node *children = call_children(&outline->trees[direction], node, &count);
	bool open = count && is_open(outline, node, direction);

	if (node->id == outline->cursor_id)
		outline->cursor = outline->lines.len;
	*vec_push(&outline->lines) = (struct call_outline_line){ node, direction, count > 0, open };
	for (size_t i = 0; open && i < count; i++)
		add_lines(outline, &children[i], direction);
}

static void list_lines(struct call_outline *outline)
{
	outline->lines.len = 0;
	add_lines(outline, outline->trees[TO_CALLERS].root, TO_CALLERS);
	add_lines(outline, outline->trees[TO_CALLEES].root, TO_CALLEES);
	outline->cursor = MIN(outline->cursor, outline->lines.len - 1);
}

void call_outline_set(struct call_outline *outline, const struct profile *profile,
		      const struct function *function, bool folds_kernel)
{
	uint64_t old_id = outline->trees[TO_CALLERS].root ? outline->trees[TO_CALLERS].root->id : 0;

	call_tree_of_function(&outline->trees[TO_CALLERS], profile, function, TO_CALLERS, false);
	call_tree_of_function(&outline->trees[TO_CALLEES], profile, function, TO_CALLEES,
			      folds_kernel);
	if (outline->trees[TO_CALLERS].root->id != old_id)
		outline->cursor = outline->cursor_id = outline->choices.len = 0;
	list_lines(outline);
}

void call_outline_done(struct call_outline *outline)
{
	call_tree_done(&outline->trees[TO_CALLERS]);
	call_tree_done(&outline->trees[TO_CALLEES]);
	vec_free(&outline->lines);
	vec_free(&outline->choices);
	outline->cursor = outline->cursor_id = 0;
}

void call_outline_move_to(struct call_outline *outline, long line)
{
	outline->cursor = MIN((size_t)MAX(line, 0), outline->lines.len - 1);
	outline->cursor_id = outline->lines.items[outline->cursor].node->id;
}

static void choose(struct call_outline *outline, bool open)
{
	struct opened_node *chosen = NULL;

	call_outline_move_to(outline, (long)outline->cursor);
	vec_each(choice, &outline->choices)
		if (choice->id == outline->cursor_id)
			chosen = choice;
	*(chosen ? chosen : vec_push(&outline->choices)) =
		(struct opened_node){ outline->cursor_id, open };
	list_lines(outline);
}

void call_outline_open(struct call_outline *outline)
{
	const struct call_outline_line *line = &outline->lines.items[outline->cursor];

	if (line->open)
		call_outline_move_to(outline, (long)outline->cursor + 1);
	else if (line->has_children)
		choose(outline, true);
}

void call_outline_close(struct call_outline *outline)
{
	const struct call_outline_line *line = &outline->lines.items[outline->cursor];
	size_t parent = outline->cursor;

	if (line->open) {
		choose(outline, false);
		return;
	}
	while (line->node->parent && outline->lines.items[parent].node != line->node->parent)
		parent--;
	call_outline_move_to(outline, (long)parent);
}
