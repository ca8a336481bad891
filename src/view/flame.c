#include "view/flame.h"

#include <math.h>
#include <sys/param.h>

/* A frame that has to be zoomed into sight is given room for a part of its name. */
#define REVEALED_WIDTH 8

static void place_set(struct flame_place *place, const struct call_node *node)
{
	call_path_set(&place->path, node);
	function_name_set(&place->function, node->function);
}

static void place_done(struct flame_place *place)
{
	vec_free(&place->path);
	function_name_set(&place->function, NULL);
}

/*
 * A frame's callers change when a library's symbols arrive, or when a second process puts a row of
 * names on top. So a path that breaks off leads to its function, if that is below the break.
 */
static struct call_node *place_find(const struct flame_place *place, struct call_tree *tree)
{
	struct call_node *reached = call_path_follow(&place->path, tree);

	if ((size_t)reached->depth == place->path.len)
		return reached;
	const struct function *function = function_name_find(&place->function, tree->profile);
	struct call_node *moved = function ? call_tree_locate(tree, function) : NULL;

	return call_is_within(moved, reached) ? moved : reached;
}

void flame_set_profile(struct flame *flame, const struct profile *profile, bool folds_kernel)
{
	call_tree_of_all(&flame->tree, profile, folds_kernel);
	flame->zoom = place_find(&flame->zoom_place, &flame->tree);
	flame->cursor = place_find(&flame->cursor_place, &flame->tree);
	flame->boxes.len = 0;
}

void flame_done(struct flame *flame)
{
	call_tree_done(&flame->tree);
	vec_free(&flame->boxes);
	place_done(&flame->cursor_place);
	place_done(&flame->zoom_place);
	vec_free(&flame->way_back);
	*flame = (struct flame){ .cursor = NULL };
}

static double cells_of(const struct flame *flame, const struct call_node *zoom, uint64_t events)
{
	return (double)events * flame->width / (double)MAX(zoom->total.events, 1);
}

static bool is_shown(const struct flame *flame, const struct call_node *node)
{
	return call_is_within(flame->zoom, node) ||
	       (call_is_within(node, flame->zoom) &&
		cells_of(flame, flame->zoom, node->total.events) >= 1);
}

/* Edges are rounded, and not widths, so that a frame never sticks out of its caller. */
static void add_box(struct flame *flame, struct call_node *node, int depth, uint64_t before,
		    uint64_t events)
{
	int left = (int)lround(cells_of(flame, flame->zoom, before));
	int right = (int)lround(cells_of(flame, flame->zoom, before + events));

	*vec_push(&flame->boxes) = (struct flame_box){ node, depth, left, right - left };
	flame->rows = MAX(flame->rows, depth + 1);
}

static void add_callees(struct flame *flame, struct call_node *node, uint64_t before, int rows)
{
	size_t count;
	struct call_node *children = call_children(&flame->tree, node, &count);
	uint64_t narrow = 0;

	if (node->depth + 1 >= rows) {
		flame->has_more_rows |= count > 0;
		return;
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t events = children[i].total.events;

		if (cells_of(flame, flame->zoom, events) < 1) {
			narrow += events;
			continue;
		}
		add_box(flame, &children[i], node->depth + 1, before, events);
		add_callees(flame, &children[i], before, rows);
		before += events;
	}
	if (cells_of(flame, flame->zoom, narrow) >= 1)
		add_box(flame, NULL, node->depth + 1, before, narrow);
}

void flame_lay_out(struct flame *flame, int width, int rows)
{
	flame->width = width;
	flame->boxes.len = 0;
	flame->has_more_rows = false;
	flame->rows = flame->zoom->depth + 1;
	for (struct call_node *node = flame->zoom; node; node = node->parent)
		*vec_push(&flame->boxes) = (struct flame_box){ node, node->depth, 0, width };
	add_callees(flame, flame->zoom, 0, rows);
	while (!is_shown(flame, flame->cursor))
		flame->cursor = flame->cursor->parent;
}

void flame_zoom_to(struct flame *flame, struct call_node *node)
{
	flame->zoom = node;
	place_set(&flame->zoom_place, node);
}

static void put_cursor(struct flame *flame, struct call_node *node)
{
	flame->cursor = node;
	place_set(&flame->cursor_place, node);
}

void flame_select(struct flame *flame, struct call_node *node)
{
	struct call_node *zoom = node;

	put_cursor(flame, node);
	if (is_shown(flame, node))
		return;
	while (zoom->parent && cells_of(flame, zoom->parent, node->total.events) >= REVEALED_WIDTH)
		zoom = zoom->parent;
	flame_zoom_to(flame, zoom);
}

void flame_reveal(struct flame *flame, struct call_node *node, bool may_zoom)
{
	flame_zoom_to(flame, flame->tree.root);
	flame_select(flame, may_zoom || is_shown(flame, node) ? node : flame->tree.root);
}

static struct call_node *next_down(struct flame *flame)
{
	struct call_node *below = call_path_follow(&flame->way_back, &flame->tree);

	if (below == flame->cursor || !call_is_within(below, flame->cursor) ||
	    !is_shown(flame, below))
		below = flame->zoom;
	if (below == flame->cursor || !call_is_within(below, flame->cursor))
		return call_heaviest_child(&flame->tree, flame->cursor);
	while (below->parent != flame->cursor)
		below = below->parent;
	return below;
}

void flame_move_down(struct flame *flame, long rows)
{
	struct call_node *node = flame->cursor;
	long asked = rows;

	if (rows < 0 && !call_is_within(call_path_follow(&flame->way_back, &flame->tree), node))
		call_path_set(&flame->way_back, node);
	for (; rows < 0 && flame->cursor->parent; rows++)
		put_cursor(flame, flame->cursor->parent);
	/* A long move stops at the last frame in sight. A single step zooms in to go on. */
	for (; rows > 0 && (node = next_down(flame)) && (asked == 1 || is_shown(flame, node));
	     rows--)
		flame_select(flame, node);
}

void flame_move_right(struct flame *flame, bool right)
{
	struct call_node *before = NULL, *after = NULL;
	bool passed = false;

	flame_lay_out(flame, flame->width, flame->cursor->depth + 1);
	vec_each(box, &flame->boxes) {
		if (!box->node || box->depth != flame->cursor->depth || after)
			continue;
		if (box->node == flame->cursor)
			passed = true;
		else if (passed)
			after = box->node;
		else
			before = box->node;
	}
	if (right ? after : before)
		put_cursor(flame, right ? after : before);
}

void flame_zoom_in(struct flame *flame)
{
	flame_zoom_to(flame, flame->cursor);
}

bool flame_zoom_out(struct flame *flame)
{
	struct call_node *node = flame->zoom;
	uint64_t events = node->total.events;

	while (node->parent && node->total.events == events)
		node = node->parent;
	flame_zoom_to(flame, node);
	return node->total.events != events;
}
