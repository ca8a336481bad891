/* The top-down page: it follows one row's worst node, and asks for the metrics of open nodes. */
#include "tui/pages/topdown.h"

#include <sys/param.h>

#include "tui/pages/functions.h"
#include "tui/screen_buffer.h"
#include "tui/widgets/topdown_tree.h"
#include "util/clock.h"
#include "util/text.h"

/* A row that ran for less in a frame says too little to choose a path by. */
#define LEAST_RUN_NS (5 * NS_PER_MS)

enum folding {
	FOLDING_FOLLOWS, /* open while it is on the path */
	FOLDING_OPEN,
	FOLDING_CLOSED,
};

struct topdown_page {
	row_key row, process;
	char title[128];
	struct topdown_request request;
	const struct topdown *tree; /* NULL until the screen's caller has supplied it */
	/* These have an item for each node. */
	struct topdown_choice *choices;
	enum folding *foldings;
	enum ptop_status *refusals; /* PTOP_IDLE, or why the node is no longer counted */
	uint64_t judged_frame;
	size_t cursor;     /* a node */
	bool cursor_moved; /* until then it stays on the end of the path */
	size_t top;
};

static const struct button buttons[] = {
	{ "Esc", "Back", ESCAPE, 0 },  { "Enter", "Functions", '\r', 0 }, { "+", "Open", '+', 44 },
	{ "-", "Close", '-', 50 },     { "F", "Follow worst", 'f', 60 },  { "Z", "Pause", 'Z', 84 },
	{ "F1", "Help", F_KEY(1), 0 }, { "F10", "Quit", F_KEY(10), 70 },  { 0 },
};

struct action topdown_action(const struct shared_state *shared, const struct row *row)
{
	if (showing(shared) != SHOWING_LIVE)
		return action_say("The top-down tree is counted live. To record its first levels, "
				  "use the screen topdown or topdown2.");
	if (!row)
		return action_say("Select a row first.");
	if (row->kind == ROW_TOTAL || row->kind == ROW_EXITED)
		return action_say("The top-down tree needs a running task, a CPU or a cgroup.");
	return (struct action){ ACTION_OPEN, .page = PAGE_TOPDOWN, .row = row, .unpause = true };
}

static void topdown_open(void *state, const struct page_subject *subject)
{
	struct topdown_page *page = state;
	const struct row *row = subject->row;
	const struct task *task = row->task;

	page->row = row_key_of(row);
	page->request.scope = row->figures->scope;
	if (task) {
		page->process = row_key_of(&(struct row){ ROW_PROCESS, .task = task->process });
		page->request.process_id = row->kind == ROW_THREAD ? task->process->info.id : 0;
		snprintf(page->title, sizeof(page->title), "%s%d %s",
			 row->kind == ROW_THREAD ? "thread " : "",
			 row->kind == ROW_THREAD ? task->info.tid : task->info.pid,
			 task->info.name);
	} else if (row_is_of_cpus(row)) {
		snprintf(page->title, sizeof(page->title), "%s %d",
			 row->kind == ROW_CPU ? "CPU" : "Socket", row->cpu);
	} else {
		text_copy(page->title, sizeof(page->title), row_name(row) ? row_name(row) : "");
	}
}

static void topdown_close(void *state)
{
	struct topdown_page *page = state;

	free(page->choices);
	free(page->foldings);
	free(page->refusals);
	vec_free(&page->request.nodes);
}

static struct page_status topdown_status(void *state)
{
	struct topdown_page *page = state;

	return (struct page_status){ .buttons = buttons, .topdown = &page->request };
}

static bool is_open(const struct topdown_page *page, size_t node)
{
	return !page->tree->nodes.items[node].level || page->foldings[node] == FOLDING_OPEN ||
	       (page->foldings[node] == FOLDING_FOLLOWS &&
		topdown_is_on_path(page->tree, page->choices, node));
}

static void list_counted(struct topdown_page *page)
{
	const struct topdown *tree = page->tree;

	page->request.nodes.len = 0;
	for (size_t node = 0; node < tree->nodes.len;
	     node = is_open(page, node) ? node + 1 : tree->nodes.items[node].end)
		if (tree->nodes.items[node].level && !page->refusals[node])
			*vec_push(&page->request.nodes) = node;
}

/* Of several core types, those on which the row has not run yet are left out. */
static topdown_lines list_lines(const struct topdown_page *page)
{
	const struct topdown *tree = page->tree;
	topdown_lines lines = { 0 };

	each_topdown_root(root, tree)
	{
		bool has_heading = *tree->nodes.items[root].label;

		if (has_heading && !page->choices[root].judged)
			continue;
		for (size_t node = root + !has_heading; node < tree->nodes.items[root].end;
		     node = is_open(page, node) ? node + 1 : tree->nodes.items[node].end)
			*vec_push(&lines) = (struct topdown_line){ node, is_open(page, node) };
	}
	return lines;
}

static size_t line_of(const topdown_lines *lines, size_t node)
{
	size_t line = 0;

	while (line < lines->len && lines->items[line].node != node)
		line++;
	return line;
}

/* A cursor whose node has been folded away moves to the nearest ancestor on show. */
static void place_cursor(struct topdown_page *page)
{
	topdown_lines lines = list_lines(page);
	size_t node = page->cursor;

	if (!page->cursor_moved && lines.len) {
		node = lines.items[0].node - !*page->tree->nodes.items[0].label;
		while (topdown_worst_child(page->choices, node) != NO_NODE)
			node = topdown_worst_child(page->choices, node);
	}
	while (lines.len && node != NO_NODE && line_of(&lines, node) == lines.len)
		node = page->tree->nodes.items[node].parent;
	if (lines.len)
		page->cursor = node == NO_NODE ? lines.items[0].node : node;
	vec_free(&lines);
}

/* A deep node that lacks one event gives up its others, which would only take turns from the rest.
 */
static struct value *values_of(struct topdown_page *page, const struct frame *frame,
			       const struct row *row)
{
	struct value *values = topdown_values(page->tree, frame->plan, row->figures);

	for (size_t i = 0; i < page->tree->nodes.len; i++) {
		if (page->tree->nodes.items[i].level > 2 && values[i].status >= PTOP_DENIED)
			page->refusals[i] = values[i].status;
		if (page->refusals[i])
			values[i] = value_unknown(page->refusals[i]);
	}
	return values;
}

static void judge(struct topdown_page *page, const struct frame *frame, const struct row *row)
{
	if (frame->number == page->judged_frame || !row ||
	    row->figures->measures[INPUT_CPU_TIME].count.value < LEAST_RUN_NS)
		return;
	struct value *values = values_of(page, frame, row);

	page->judged_frame = frame->number;
	topdown_judge(page->tree, values, page->choices);
	free(values);
}

static struct action topdown_update(void *state, const struct shared_state *shared)
{
	struct topdown_page *page = state;

	if (showing(shared) != SHOWING_LIVE)
		return (struct action){ .kind = ACTION_CLOSE };
	if (page->process && !frame_find(shared->frame, page->process))
		return (struct action){ ACTION_CLOSE, .message = "That process has ended." };
	if (!page->tree && shared->context->topdown) {
		page->tree = shared->context->topdown;
		page->choices = xcalloc(page->tree->nodes.len + 1, sizeof(*page->choices));
		page->foldings = xcalloc(page->tree->nodes.len + 1, sizeof(*page->foldings));
		page->refusals = xcalloc(page->tree->nodes.len + 1, sizeof(*page->refusals));
	}
	if (!page->tree)
		return HANDLED;
	judge(page, shared->frame, frame_find(shared->frame, page->row));
	list_counted(page);
	place_cursor(page);
	return HANDLED;
}

static struct action move_to(struct topdown_page *page, size_t node)
{
	page->cursor = node;
	page->cursor_moved = true;
	return HANDLED;
}

static struct action move_by(struct topdown_page *page, long steps)
{
	topdown_lines lines = list_lines(page);
	long last = (long)lines.len - 1;

	steps = MAX(MIN(steps, last), -last);
	if (lines.len)
		move_to(page,
			lines.items[MAX(MIN((long)line_of(&lines, page->cursor) + steps, last), 0)]
				.node);
	vec_free(&lines);
	return HANDLED;
}

static struct action fold(struct topdown_page *page, bool open)
{
	const struct topdown_node *node = &page->tree->nodes.items[page->cursor];
	bool has_children = topdown_has_children(page->tree, page->cursor);

	if (!node->level)
		return HANDLED;
	if (open && !has_children)
		return action_say(
			page->tree->from_tables
				? "That node has no parts."
				: "ptop knows no parts of that node. The vendor's tables may "
				  "have some: see `ptop tables`.");
	if (!open && !(has_children && is_open(page, page->cursor)))
		return node->level > 1 ? move_to(page, node->parent) : HANDLED;
	page->foldings[page->cursor] = open ? FOLDING_OPEN : FOLDING_CLOSED;
	page->cursor_moved = true;
	return (struct action){ ACTION_HANDLED, .unpause = open };
}

static struct action show_functions(const struct topdown_page *page,
				    const struct shared_state *shared)
{
	const struct row *row = frame_find(shared->frame, page->row);
	struct action action = row ? functions_action(shared, row, OPENING_AS_SORTED) : HANDLED;

	action.event = page->tree && page->tree->nodes.len
			       ? page->tree->nodes.items[page->cursor].sample
			       : NULL;
	return action;
}

static struct action topdown_key(void *state, const struct shared_state *shared, struct key key)
{
	struct topdown_page *page = state;
	long steps = key_movement(key.code, screen_height() / 2);

	if (key.code == ESCAPE || key.code == SPECIAL(KEY_BACKSPACE) || key.code == 'D')
		return (struct action){ .kind = ACTION_CLOSE };
	if (key.code == '\r' || key.code == 'x')
		return show_functions(page, shared);
	if (!page->tree || !page->tree->nodes.len)
		return IGNORED;
	switch (key.code) {
	case CLICK_LINE:
		return key.which == page->cursor ? fold(page, !is_open(page, page->cursor))
						 : move_to(page, key.which);
	case ' ':
	case '=':
		return fold(page, !is_open(page, page->cursor));
	case '+':
	case SPECIAL(KEY_RIGHT):
		return fold(page, true);
	case '-':
	case SPECIAL(KEY_LEFT):
		return fold(page, false);
	case 'f':
	case 'F':
		memset(page->foldings, 0, page->tree->nodes.len * sizeof(*page->foldings));
		page->cursor_moved = false;
		return (struct action){ ACTION_HANDLED, .unpause = true };
	default:
		return steps ? move_by(page, steps) : IGNORED;
	}
}

static void topdown_draw(void *state, const struct shared_state *shared, struct area area)
{
	struct topdown_page *page = state;
	const struct row *row = frame_find(shared->frame, page->row);
	struct pen pen = pen_in(area_take_top(&area, 1), 0);

	pen_printf(&pen, STYLE_HEADER, " Top-down of %s ", page->title);
	if (!row)
		pen_put(&pen, STYLE_CAUTION, " It is no longer there.");
	if (!row || !page->tree)
		return;
	topdown_lines lines = list_lines(page);
	struct value *values = values_of(page, shared->frame, row);
	struct topdown_view view = { .tree = page->tree,
				     .values = values,
				     .choices = page->choices,
				     .lines = &lines,
				     .cursor = line_of(&lines, page->cursor),
				     .top = &page->top };

	topdown_tree_draw(&view, shared, row, pen, area);
	free(values);
	vec_free(&lines);
}

const struct page_ops topdown_page = {
	.level = LEVEL_TOPDOWN,
	.state_size = sizeof(struct topdown_page),
	.open = topdown_open,
	.done = topdown_close,
	.status = topdown_status,
	.update = topdown_update,
	.key = topdown_key,
	.draw = topdown_draw,
};
