#include "tui/widgets/functions_pane.h"

#include <sys/param.h>

#include "tui/screen_buffer.h"
#include "tui/widgets/dialog.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/profile_text.h"

#define HEIGHT_FOR_TWO_VIEWS 12
#define LEAST_LIST_HEIGHT 3
#define WIDTH_FOR_LIST_AND_TREE 140

static const struct function *listed_function(const struct functions_pane *pane)
{
	return pane->list.rows.items[pane->list.cursor];
}

static void update_graph(struct functions_pane *pane)
{
	struct flame *flame = &pane->graph.flame;

	flame->width = screen_width();
	/* The graph zooms by itself only for the user's own pick, and while it has the keys. */
	if (pane->graph_is_behind)
		flame_reveal(flame, call_tree_locate(&flame->tree, listed_function(pane)),
			     pane->view == VIEW_FLAME && pane->picked.symbol);
	pane->graph_is_behind = false;
}

static void update_outline(struct functions_pane *pane)
{
	if (pane->outline_is_behind)
		call_outline_set(&pane->outline, pane->profile, listed_function(pane),
				 !pane->shows_kernel_frames);
	pane->outline_is_behind = false;
}

static void pick(struct functions_pane *pane, const struct function *function)
{
	function_name_set(&pane->picked, function);
	function_list_select(&pane->list, function);
	pane->graph_is_behind = pane->outline_is_behind = true;
}

/* The graph keeps its own place, since a function can have many frames. */
static void pick_frame(struct functions_pane *pane)
{
	const struct function *function = pane->graph.flame.cursor->function;

	pick(pane, function ? function : listed_function(pane));
	pane->graph_is_behind = false;
}

void functions_set_profile(struct functions_pane *pane, const struct profile *profile)
{
	pane->profile = profile && profile->samples ? profile : NULL;
	function_search_run(&pane->search, pane->profile);
	if (!pane->profile)
		return;
	function_list_sort(&pane->list, profile);
	function_list_select(&pane->list, function_name_find(&pane->picked, profile));
	flame_set_profile(&pane->graph.flame, profile, !pane->shows_kernel_frames);
	pane->outline_is_behind = true;
	pane->graph_is_behind |= (pane->view != VIEW_FLAME || !pane->picked.symbol) &&
				 pane->graph.flame.cursor->function != listed_function(pane);
	if (pane->source.annotation)
		source_view_weigh(&pane->source, profile);
}

static void forget_walk(struct functions_pane *pane)
{
	vec_each(name, &pane->walked)
		function_name_set(name, NULL);
	vec_free(&pane->walked);
}

void functions_start_afresh(struct functions_pane *pane)
{
	functions_set_profile(pane, NULL);
	function_name_set(&pane->picked, NULL);
	forget_walk(pane);
	flame_done(&pane->graph.flame);
	call_outline_done(&pane->outline);
	source_view_close(&pane->source);
	pane->list.cursor = 0;
	pane->graph.top = pane->graph.most_rows = 0;
	pane->graph_is_behind = true;
}

void functions_done(struct functions_pane *pane)
{
	functions_start_afresh(pane);
	vec_free(&pane->list.rows);
}

int functions_fd(const struct functions_pane *pane)
{
	const struct source_view *source = &pane->source;

	return pane->profile && source->annotation && !source->text
		       ? annotation_fd(source->annotation)
		       : -1;
}

static void focus(struct functions_pane *pane, enum pane_view view)
{
	if (view == VIEW_TREE && pane->view != VIEW_TREE)
		pane->before_tree = pane->view;
	if (view == VIEW_TREE && pane->profile)
		function_name_set(&pane->picked, listed_function(pane));
	if (view != VIEW_TREE)
		forget_walk(pane);
	source_view_close(&pane->source);
	pane->view = view;
}

/* Returns the frame or the line of the tree that has the cursor, or NULL in the list. */
static const struct call_node *selected_node(struct functions_pane *pane)
{
	if (pane->view == VIEW_LIST)
		return NULL;
	if (pane->view == VIEW_FLAME) {
		update_graph(pane);
		return pane->graph.flame.cursor;
	}
	update_outline(pane);
	return pane->outline.lines.items[pane->outline.cursor].node;
}

static struct action open_source(struct functions_pane *pane)
{
	const struct call_node *node = selected_node(pane);

	if (node && !node->function)
		return action_say("This is not a function, so it has no source.");
	if (!node)
		function_name_set(&pane->picked, listed_function(pane));
	source_view_open(&pane->source, pane->profile,
			 node ? node->function : listed_function(pane), ANNOTATE_SOURCE);
	return HANDLED;
}

/* Matches are visited in the list's order, so the hottest comes first. */
static void pick_match(struct functions_pane *pane, size_t from)
{
	size_t count = pane->profile ? pane->list.rows.len : 0;

	for (size_t i = 0; i < count; i++) {
		const struct function *function = pane->list.rows.items[(from + i) % count];

		if (function_matches(&pane->search, function)) {
			pick(pane, function);
			return;
		}
	}
}

static void clear_search(struct functions_pane *pane)
{
	*pane->search.text = '\0';
	function_search_run(&pane->search, pane->profile);
}

/* A key that is no part of typing, such as an arrow or a click, ends it and has its own effect. */
static bool type_key(struct functions_pane *pane, int code)
{
	if (code == F_KEY(3)) {
		pick_match(pane, pane->list.cursor + 1);
	} else if (code == ESCAPE) {
		clear_search(pane);
		pane->typing = false;
	} else if (code == '\r' || (code >= SPECIAL(0) && code != SPECIAL(KEY_BACKSPACE))) {
		pane->typing = false;
		return code == '\r';
	} else {
		dialog_edit(pane->search.text, sizeof(pane->search.text), code);
		function_search_run(&pane->search, pane->profile);
		pick_match(pane, 0);
	}
	return true;
}

static void move_in_list(struct functions_pane *pane, long row)
{
	pick(pane, pane->list.rows.items[MIN((size_t)MAX(row, 0), pane->list.rows.len - 1)]);
}

static bool list_key(struct functions_pane *pane, int code)
{
	if (!key_movement(code, 1))
		return false;
	move_in_list(pane,
		     (long)pane->list.cursor + key_movement(code, pane->list.scroller.height));
	return true;
}

static bool flame_key(struct functions_pane *pane, int code)
{
	struct flame *flame = &pane->graph.flame;

	update_graph(pane);
	if (code == SPECIAL(KEY_LEFT) || code == SPECIAL(KEY_RIGHT))
		flame_move_right(flame, code == SPECIAL(KEY_RIGHT));
	else if (key_movement(code, 1))
		flame_move_down(flame, key_movement(code, pane->graph.height));
	else if (code == 'z' || code == '+' || code == '=')
		flame_zoom_in(flame);
	else if (code == '-')
		flame_zoom_out(flame);
	else
		return false;
	pick_frame(pane);
	return true;
}

static void walk_to_cursor(struct functions_pane *pane)
{
	const struct function *function = selected_node(pane)->function;

	if (!function || function == listed_function(pane))
		return;
	function_name_set(vec_push(&pane->walked), listed_function(pane));
	pick(pane, function);
}

static bool tree_key(struct functions_pane *pane, int code)
{
	struct call_outline *outline = &pane->outline;

	update_outline(pane);
	if (code == SPECIAL(KEY_RIGHT) || code == '+' || code == '=')
		call_outline_open(outline);
	else if (code == SPECIAL(KEY_LEFT) || code == '-')
		call_outline_close(outline);
	else if (code == 'z' || code == 't')
		walk_to_cursor(pane);
	else if (key_movement(code, 1))
		call_outline_move_to(outline,
				     (long)outline->cursor +
					     key_movement(code, pane->outline_scroller.height));
	else
		return false;
	return true;
}

/* A click selects a frame, a second one zooms to it, and a third opens its source. */
static struct action click_frame(struct functions_pane *pane, struct key key)
{
	struct flame *flame = &pane->graph.flame;
	struct call_node *node = flame_graph_clicked(&pane->graph, key);
	bool again = pane->view == VIEW_FLAME && node == flame->cursor && pane->picked.symbol;

	if (!node)
		return HANDLED;
	focus(pane, VIEW_FLAME);
	if (again && node == flame->zoom)
		return node->function ? open_source(pane) : HANDLED;
	flame_select(flame, node);
	if (again || node->depth < flame->zoom->depth)
		flame_zoom_in(flame);
	pick_frame(pane);
	return HANDLED;
}

static struct action click_function(struct functions_pane *pane, size_t row)
{
	if (pane->view == VIEW_LIST && row == pane->list.cursor && pane->picked.symbol)
		return open_source(pane);
	focus(pane, VIEW_LIST);
	move_in_list(pane, (long)row);
	return HANDLED;
}

/* A second click opens or closes a branch, or opens the source of a line that has none. */
static struct action click_call(struct functions_pane *pane, size_t line)
{
	struct call_outline *outline = &pane->outline;
	bool again = pane->view == VIEW_TREE && line == outline->cursor;

	focus(pane, VIEW_TREE);
	update_outline(pane);
	call_outline_move_to(outline, (long)line);
	if (again && !outline->lines.items[outline->cursor].has_children)
		return open_source(pane);
	if (again)
		(outline->lines.items[outline->cursor].open ? call_outline_close
							    : call_outline_open)(outline);
	return HANDLED;
}

static void walk_back(struct functions_pane *pane)
{
	struct function_name *name = &pane->walked.items[--pane->walked.len];
	const struct function *function = function_name_find(name, pane->profile);

	if (function)
		pick(pane, function);
	function_name_set(name, NULL);
}

/* Undoes the latest step on the way in. */
static bool go_back(struct functions_pane *pane)
{
	struct flame *flame = &pane->graph.flame;

	if (!pane->profile)
		return false;
	if (pane->source.annotation)
		source_view_close(&pane->source);
	else if (*pane->search.text)
		clear_search(pane);
	else if (pane->walked.len)
		walk_back(pane);
	else if (pane->view == VIEW_TREE)
		focus(pane, pane->before_tree);
	else if (pane->view == VIEW_FLAME &&
		 flame->zoom->total.events < flame->tree.root->total.events)
		flame_zoom_to(flame, flame->tree.root);
	else
		return false;
	return true;
}

static bool view_key(struct functions_pane *pane, struct key key)
{
	if (!pane->profile)
		return false;
	if (pane->source.annotation)
		return source_view_key(&pane->source, pane->profile, key);
	return pane->view == VIEW_LIST    ? list_key(pane, key.code)
	       : pane->view == VIEW_FLAME ? flame_key(pane, key.code)
					  : tree_key(pane, key.code);
}

static struct action toggle_kernel_frames(struct functions_pane *pane)
{
	pane->shows_kernel_frames = !pane->shows_kernel_frames;
	functions_set_profile(pane, pane->profile);
	if (pane->profile && pane->profile->mode == MODE_USER)
		return action_say(
			"These samples are of user mode only, so they have no kernel frames.");
	return action_say(pane->shows_kernel_frames ? "Kernel frames are unfolded."
						    : "Kernel frames are folded.");
}

/* Handles the keys that need samples. */
static struct action profile_key(struct functions_pane *pane, struct key key)
{
	switch (key.code) {
	case '\r':
		return open_source(pane);
	case 'n':
		pick_match(pane, pane->list.cursor + 1);
		return HANDLED;
	case 'z':
	case '+':
		pick(pane, listed_function(pane));
		focus(pane, VIEW_FLAME);
		flame_key(pane, key.code);
		return HANDLED;
	case 'i':
		if (!pane->profile->has_ipc)
			return action_say(
				"These samples have no IPC, which needs counters of cycles and instructions.");
		pane->graph.ignores_ipc = !pane->graph.ignores_ipc;
		return HANDLED;
	case CLICK_FRAME:
		return click_frame(pane, key);
	case CLICK_FUNCTION:
		return click_function(pane, key.which);
	case CLICK_CALL:
		return click_call(pane, key.which);
	default:
		return IGNORED;
	}
}

struct action functions_key(struct functions_pane *pane, struct key key)
{
	if (pane->typing ? type_key(pane, key.code) || view_key(pane, key) : view_key(pane, key))
		return HANDLED;
	switch (key.code) {
	case ESCAPE:
	case SPECIAL(KEY_BACKSPACE):
		return go_back(pane) ? HANDLED : IGNORED;
	case 'l':
		focus(pane, VIEW_LIST);
		break;
	case 'f':
		focus(pane, VIEW_FLAME);
		break;
	case 't':
	case F_KEY(5):
		focus(pane, VIEW_TREE);
		break;
	case '/':
	case F_KEY(3):
		source_view_close(&pane->source);
		clear_search(pane);
		pane->typing = true;
		break;
	case 'T':
		pane->list.by_total = !pane->list.by_total;
		if (pane->view == VIEW_LIST) {
			function_name_set(&pane->picked, NULL);
			pane->list.cursor = 0;
		}
		functions_set_profile(pane, pane->profile);
		break;
	case 'K':
		return toggle_kernel_frames(pane);
	default:
		return pane->profile ? profile_key(pane, key) : IGNORED;
	}
	return HANDLED;
}

static struct profile_look look_of(const struct functions_pane *pane, enum pane_view view)
{
	return (struct profile_look){ pane->profile, &pane->search, listed_function(pane),
				      pane->view == view };
}

static void draw_list_and_tree(struct functions_pane *pane, struct area area)
{
	struct profile_look list_look = look_of(pane, VIEW_LIST),
			    tree_look = look_of(pane, VIEW_TREE);
	struct area list = area, tree = area;
	bool both = area.width >= WIDTH_FOR_LIST_AND_TREE;

	if (both) {
		list.width = area.width * 3 / 5 - 1;
		tree.x += list.width + 1;
		tree.width -= list.width + 1;
	}
	if (both || !tree_look.focused)
		function_list_draw(&pane->list, &list_look, list);
	if (both || tree_look.focused) {
		update_outline(pane);
		call_lines_draw(&pane->outline, &pane->outline_scroller, &tree_look, tree);
	}
}

void functions_draw(struct functions_pane *pane, struct area area)
{
	struct profile_look look = look_of(pane, VIEW_FLAME);

	if (pane->source.annotation) {
		if (!pane->source.text)
			source_view_weigh(&pane->source, pane->profile);
		source_view_draw(&pane->source, pane->profile, area);
		return;
	}
	update_graph(pane);
	flame_graph_draw(&pane->graph, &look, &area,
			 look.focused                          ? area.height
			 : area.height >= HEIGHT_FOR_TWO_VIEWS ? area.height / 2
							       : 0);
	if (!look.focused || area.height >= LEAST_LIST_HEIGHT)
		draw_list_and_tree(pane, area);
}

static void describe_search(const struct functions_pane *pane, char *text, size_t size)
{
	const struct function_search *search = &pane->search;
	char share[PROFILE_CELL_SIZE];

	if (!search->count) {
		text_copy(text, size, *search->text && pane->profile ? "not found" : "");
		return;
	}
	profile_share(pane->profile, &search->total, share);
	snprintf(text, size, "%s in %zu match%s", share, search->count,
		 search->count == 1 ? "" : "es");
}

static void draw_selected(struct functions_pane *pane, struct pen *pen)
{
	const struct call_node *node = selected_node(pane);
	const struct function *function = node ? node->function : listed_function(pane);
	char figure[PROFILE_CELL_SIZE];
	double ipc;

	if (node) {
		profile_share(pane->profile, &node->total, figure);
		pen_printf(pen, STYLE_STRONG, "%s ", figure);
		profile_ipc(&node->total, figure);
		if (weight_ipc(&node->total, &ipc))
			pen_printf(pen, STYLE_STRONG, "IPC %s ", figure);
	}
	if (node && !node->function) {
		pen_put(pen, STYLE_PLAIN, node->name);
		pen_put(pen, STYLE_QUIET,
			node->kind == NODE_CUT       ? " These stacks lack their outer callers."
			: node->kind == NODE_PROCESS ? " (the processes of this name)"
						     : " samples");
		return;
	}
	pen_put(pen, STYLE_PLAIN, function->symbol);
	pen_put(pen, STYLE_QUIET, function->inlined ? " inlined in " : " in ");
	pen_put(pen, STYLE_QUIET, function->object);
	if (node && node->folded)
		pen_put(pen, STYLE_QUIET, ", folded (K unfolds it)");
	else if (function->file)
		pen_printf(pen, STYLE_QUIET, ", %s:%u", basename(function->file), function->line);
}

void functions_draw_footer(struct functions_pane *pane, struct pen line)
{
	char found[96], aside[256] = "";

	describe_search(pane, found, sizeof(found));
	pen_take(&line, 1);
	if (pane->typing) {
		pen_put(&line, STYLE_STRONG, "Search: ");
		pen_put(&line, pane->search.count ? STYLE_PLAIN : STYLE_DANGER, pane->search.text);
		pen_put(&line, STYLE_SELECTED, " ");
		pen_printf(&line, STYLE_QUIET, " %s", found);
		return;
	}
	if (*found)
		snprintf(aside, sizeof(aside), " [%s: %s]", pane->search.text, found);
	struct pen pen = pen_take(&line, pen_room(&line) - display_width(aside));

	if (pane->profile)
		draw_selected(pane, &pen);
	pen_put(&line, STYLE_ACCENT, aside);
}
