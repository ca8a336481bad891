/* The drill-down: one process or CPU, with its history, its counters and the threads that it has.
 */
#include <math.h>
#include <sys/param.h>

#include "tui/pages/functions.h"
#include "tui/pages/members.h"
#include "tui/widgets/budget_bar.h"
#include "tui/widgets/graph.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"
#include "view/members.h"

#define LEAST_GRAPH_WIDTH 19
#define MOST_GRAPH_HEIGHT 6
#define LEAST_TABLE_HEIGHT 4
#define COUNT_WIDTH 17
#define FIGURE_WIDTH 7
#define MOST_BUDGET_HEIGHT 14
#define MOST_BUTTONS 16

struct detail {
	row_key inspected;
	struct table threads; /* the process and then its threads, or those that ran on the CPU */
	size_t counters_part; /* which part of a long list of counters is shown */
	bool has_more_counters;
	bool counts_cycles;
	struct button buttons[MOST_BUTTONS];
};

static struct value exact(double number)
{
	return (struct value){ .number = number, .coverage = 1, .status = PTOP_EXACT };
}

static void draw_identity(const struct shared_state *shared, const struct row *row,
			  struct area *area)
{
	struct pen pen = pen_in(area_take_top(area, 1), 0);

	if (!row->task) {
		pen_printf(&pen, STYLE_HEADER, " CPU %d ", row->cpu);
		pen_printf(&pen, STYLE_PLAIN, " %s", row->core_type ? row->core_type : "");
		return;
	}
	const struct task_info *info = &row->task->info;
	struct cell rss = cell_of(shared->frame, row, field_ref(FIELD_RSS), FIGURE_WIDTH);

	pen_printf(&pen, STYLE_HEADER, " %d %s ", info->pid, info->name);
	pen_printf(&pen, STYLE_PLAIN, " %s, %u thread%s", info->user, info->threads,
		   info->threads == 1 ? "" : "s");
	if (showing(shared) == SHOWING_LIVE || !shared->context->timeline.memory_unread)
		pen_printf(&pen, STYLE_PLAIN, ", %s resident", rss.number);
	pen_take(&pen, 2);
	pen_put(&pen, STYLE_QUIET, info->cmdline ? info->cmdline : "");
}

static void draw_graph(const struct frame *frame, const struct row *row, struct ref column,
		       const struct series *series, struct area area)
{
	const struct plan *plan = frame->plan;
	struct pen pen = pen_in(area_take_top(&area, 1), 0);
	struct cell now = cell_of(frame, row, column, FIGURE_WIDTH);
	enum style style = style_of_figure(now.status, now.alert);
	const struct plan_metric *metric =
		column.kind == REF_METRIC ? &plan->metrics.items[column.index] : NULL;
	float peak = series_peak(series, (unsigned)area.width);
	struct cell top =
		cell_of_value(exact((double)peak), column_decimals(plan, column), FIGURE_WIDTH);
	char scale[CELL_SIZE + 8];

	pen_printf(&pen, STYLE_ACCENT, "%s ", plan_title_of(plan, column));
	if (display_width(now.number) <= pen_room(&pen))
		pen_printf(&pen, style == STYLE_PLAIN ? STYLE_STRONG : style, "%s%s", now.number,
			   alert_mark(now.alert));
	snprintf(scale, sizeof(scale), " max %s", top.number);
	if (peak > 0)
		pen_put_right(&pen, STYLE_QUIET, scale, pen_room(&pen));
	graph_draw(area, series, graph_ceiling(series, area.width, metric),
		   row->figures->active ? metric : NULL);
}

static void draw_graphs(const struct shared_state *shared, const struct row *row, struct area *area,
			int lines)
{
	static const struct series empty;
	const refs *columns = &shared->trends.columns[row->figures->scope];
	const struct series *series = trends_of(&shared->trends, row_key_of(row));
	int count = (int)columns->len;
	int across = MIN(count, MAX(area->width / LEAST_GRAPH_WIDTH, 1));

	if (!count || lines < 2)
		return;
	int rows = MIN((count + across - 1) / across, lines / 2);
	int height = MIN(lines / rows, MOST_GRAPH_HEIGHT + 1);

	across = MIN(across, (count + rows - 1) / rows);
	struct area block = area_take_top(area, rows * height);
	int width = block.width / across;

	for (int i = 0; i < count && i < rows * across; i++) {
		struct area cell = { .y = block.y + i / across * height,
				     .x = block.x + i % across * width + 1,
				     .height = height,
				     .width = MIN(width - 2, TREND_LENGTH) };

		draw_graph(shared->frame, row, columns->items[i], series ? &series[i] : &empty,
			   cell);
	}
}

/* The row under the cursor gets a stacked graph of its time, and its other columns go beside it. */
static void draw_budget_graphs(const struct shared_state *shared, const struct row *row,
			       struct area area)
{
	static const struct series empty;
	const refs *columns = &shared->trends.columns[SCOPE_TASK];
	const struct series *series = trends_of(&shared->trends, row_key_of(row));
	int others =
		area.width < 3 * LEAST_GRAPH_WIDTH ? 0 : MIN((int)columns->len, area.height / 2);
	int side = others ? MAX(area.width / 4, LEAST_GRAPH_WIDTH) : 0;
	struct area stack = { area.y, area.x + 1, area.height,
			      MIN(area.width - side - 2, TREND_LENGTH) };
	struct pen pen = pen_in(area_take_top(&stack, 1), 0);

	pen_printf(&pen, STYLE_ACCENT, "%s ", fields[FIELD_BUDGET].title);
	if (row->kind == ROW_THREAD)
		pen_printf(&pen, STYLE_STRONG, "of thread %d", row->task->info.tid);
	else
		pen_put(&pen, STYLE_STRONG, "of all threads");
	pen_put_right(&pen, STYLE_QUIET, "now", pen_room(&pen));
	budget_draw_history(stack, trends_budgets_of(&shared->trends, row_key_of(row)));
	area.x += area.width - side + 1;
	area.width = MIN(side - 2, TREND_LENGTH);
	for (int i = 0; i < others; i++)
		draw_graph(shared->frame, row, columns->items[i], series ? &series[i] : &empty,
			   area_take_top(&area, area.height / (others - i)));
}

static void draw_count(struct pen *pen, enum style style, const struct count *count,
		       uint64_t number, int width)
{
	char text[CELL_SIZE];

	format_grouped(text, number);
	if (display_width(text) >= width)
		text_copy(text, sizeof(text),
			  cell_of_value(exact((double)number), 0, width - 1).number);
	pen_put_right(pen, style,
		      status_has_number(count->status) ? text : status_mark(count->status), width);
}

static void draw_counter(const struct frame *frame, const struct figures *figures, size_t index,
			 int name_width, int count_width, struct pen pen)
{
	const struct plan_counter *counter = &frame->plan->counters.items[index];
	const struct measure *measure = figures_counter(figures, index);
	const struct count *count = &measure->count;
	enum event_mode mode = frame->counters[figures->scope].items[index].mode;
	enum style style = style_of_figure(count->status, ALERT_NONE);
	struct pen name = pen_take(&pen, name_width);
	char coverage[CELL_SIZE] = "";

	pen_printf(&name, STYLE_PLAIN, " %s", counter->name);
	draw_count(&pen, style, count, count->raw, count_width);
	draw_count(&pen, style, count, count->value, count_width);
	if (status_has_number(count->status) || count->status == PTOP_NOT_COUNTED)
		snprintf(coverage, sizeof(coverage), "%.1f%%",
			 floor(1000 * count_coverage(count)) / 10);
	pen_put_right(&pen, style, coverage, 10);
	pen_printf(&pen, style, "  %s", status_name(count->status));
	if (measure->from_proc)
		pen_put(&pen, STYLE_QUIET, ", from /proc");
	else if (status_has_number(count->status) && mode != MODE_ALL)
		pen_put(&pen, STYLE_QUIET, mode == MODE_USER ? ", user mode" : ", kernel mode");
}

static bool is_counted_in(const struct plan *plan, size_t counter, enum scope scope)
{
	return plan->groups.items[plan->counters.items[counter].group].scopes & SCOPE_BIT(scope);
}

static void draw_counters(struct detail *detail, const struct frame *frame,
			  const struct figures *figures, const refs *counters, struct area area)
{
	const struct plan *plan = frame->plan;
	struct pen pen = pen_in(area_take_top(&area, 1), 0);
	int count_width = area.width >= 100  ? COUNT_WIDTH + 3
			  : area.width >= 76 ? COUNT_WIDTH - 2
					     : 10;
	int name_width = 10;

	vec_each(counter, counters)
		name_width = MAX(name_width, display_width(plan_name_of(plan, *counter)) + 1);
	name_width = MIN(name_width, area.width / 3);
	/* Tab steps through the list one screenful at a time, and then starts again. */
	if (detail->counters_part * (size_t)MAX(area.height, 1) >= counters->len)
		detail->counters_part = 0;
	size_t first = detail->counters_part * (size_t)area.height;

	detail->has_more_counters = counters->len > (size_t)area.height;
	pen_printf(&pen, STYLE_HEADER, " %-*s%*s%*s%10s  STATUS", name_width - 1, "COUNTER",
		   count_width, "RAW", count_width, "CORRECTED", "COVERAGE");
	if (counters->len > (size_t)area.height)
		pen_printf(&pen, STYLE_HEADER, "  (%zu-%zu of %zu)", first + 1,
			   MIN(first + (size_t)area.height, counters->len), counters->len);
	pen_pad(&pen, STYLE_HEADER, pen_room(&pen));
	for (size_t i = first; i < counters->len; i++)
		draw_counter(frame, figures, counters->items[i].index, name_width, count_width,
			     pen_in(area, (int)(i - first)));
}

static void draw_cpu_threads(struct table *table, const struct shared_state *shared,
			     const struct row *cpu, struct area area)
{
	struct pen pen = pen_in(area_take_top(&area, 1), 0);
	char number[16];

	if (members_are_exact(shared->frame, cpu))
		pen_put(&pen, STYLE_QUIET,
			" What ran here. Each row has only what the thread did on this CPU.");
	else
		pen_put(&pen, STYLE_CAUTION,
			" Threads that were last seen here. Each row has its work on all CPUs.");
	snprintf(number, sizeof(number), "%d", cpu->cpu);
	members_draw_whole(table, shared, &area, "CPU", number);
	table_draw(table, shared->frame, area);
}

static void detail_draw(void *state, const struct shared_state *shared, struct area area)
{
	struct detail *detail = state;
	const struct frame *frame = shared->frame;
	const struct row *row = frame_find(frame, detail->inspected);
	refs counters = { 0 };
	bool any_supported = false;

	if (!row) {
		struct pen pen = pen_in(area, 0);

		pen_put(&pen, STYLE_CAUTION,
			" What you are inspecting was not there at this time.");
		return;
	}
	const struct row *chosen =
		row->task && table_row(&detail->threads) ? table_row(&detail->threads) : row;

	for (size_t i = 0; i < frame->plan->counters.len; i++) {
		if (!is_counted_in(frame->plan, i, row->figures->scope))
			continue;
		*vec_push(&counters) = (struct ref){ REF_COUNTER, i };
		any_supported |=
			figures_counter(row->figures, i)->count.status != PTOP_NOT_SUPPORTED;
	}
	/* Every screen has the header's counters, and without a PMU the threads need the room. */
	if (!any_supported || (!row->task && row->figures->coverage.status == PTOP_NOT_SUPPORTED))
		counters.len = 0;
	detail->has_more_counters = false;
	draw_identity(shared, row, &area);
	int spare = area.height - (row->task              ? LEAST_TABLE_HEIGHT
				   : row->kind == ROW_CPU ? area.height * 2 / 5
							  : 0);
	int counter_lines = counters.len ? MIN((int)counters.len + 1, MAX(spare * 2 / 3, 2)) : 0;

	if (row->task && shared->trends.has_budgets)
		draw_budget_graphs(
			shared, chosen,
			area_take_top(&area, MIN(spare - counter_lines,
						 MIN(area.height * 2 / 5, MOST_BUDGET_HEIGHT))));
	else
		draw_graphs(shared, row, &area,
			    MIN(spare - counter_lines, MAX(area.height * 2 / 7, 2)));
	area_take_top(&area, area.height - counter_lines > 12);
	if (counter_lines)
		draw_counters(detail, frame, chosen->figures, &counters,
			      area_take_top(&area, counter_lines));
	area_take_top(&area, counter_lines && area.height > 11);
	detail->threads.history = &shared->trends;
	if (row->task)
		table_draw(&detail->threads, frame, area);
	else if (row->kind == ROW_CPU)
		draw_cpu_threads(&detail->threads, shared, row, area);
	vec_free(&counters);
}

/* A thread's row opens the drill-down of its process. */
static void detail_open(void *state, const struct page_subject *subject)
{
	struct detail *detail = state;
	const struct row *row = subject->row;

	detail->inspected = row_key_of(
		row->task ? &(struct row){ ROW_PROCESS, .task = row->task->process } : row);
	detail->threads.options.scope = row->figures->scope;
	detail->threads.options.process_id = row->task ? row->task->process->info.id : 0;
	if (row->kind == ROW_CPU)
		members_open(&detail->threads, row);
}

static bool is_of_process(const struct detail *detail)
{
	return detail->threads.options.process_id;
}

static struct page_status detail_status(void *state)
{
	struct detail *detail = state;
	bool has_members = detail->threads.options.members_of;
	const struct button buttons[MOST_BUTTONS] = {
		{ "Esc", "Back", ESCAPE, 0 },
		{ "F1", "Help", F_KEY(1), 0 },
		{ "F6", "Sort", F_KEY(6), 1 },
		{ "F7", "Nice-", F_KEY(7), 6 },
		{ "F8", "Nice+", F_KEY(8), 6 },
		{ "F9", "Kill", F_KEY(9), 2 },
		{ "Enter", has_members && !detail->threads.cursor_is_away ? "Open" : "Functions",
		  '\r', 0 },
		{ "D", "Top-down", detail->counts_cycles ? 'D' : NO_KEY, 2 },
		{ "Tab", "More counters", detail->has_more_counters ? '\t' : NO_KEY, 3 },
		{ "W", "Waits", has_members ? NO_KEY : 'W', 4 },
		{ "a", "Pin", 'a', 8 },
		{ "b", "Rewind", 'b', 5 },
		{ "Z", "Pause", 'Z', 7 },
		{ "F10", "Quit", F_KEY(10), 0 },
	};

	memcpy(detail->buttons, buttons, sizeof(buttons));
	return (struct page_status){
		.buttons = detail->buttons,
		.table = is_of_process(detail) || has_members ? &detail->threads : NULL,
		.inspected = detail->inspected,
	};
}

static struct action detail_update(void *state, const struct shared_state *shared)
{
	struct detail *detail = state;

	detail->counts_cycles = shared->context->sampling.counts_cycles;
	/* In the past the page stays open without its row, since a step may bring it back. */
	if (showing(shared) == SHOWING_LIVE && !frame_find(shared->frame, detail->inspected))
		return (struct action){ ACTION_CLOSE,
					.message = is_of_process(detail)
							   ? "That process has ended."
							   : "That CPU went offline." };
	return HANDLED;
}

static struct action show_functions(const struct detail *detail, const struct shared_state *shared)
{
	const struct row *row = is_of_process(detail)
					? table_row(&detail->threads)
					: frame_find(shared->frame, detail->inspected);

	return row ? functions_action(shared, row, OPENING_AS_SORTED) : HANDLED;
}

static struct action detail_key(void *state, const struct shared_state *shared, struct key key)
{
	struct detail *detail = state;

	if (detail->threads.options.members_of && key.code != '\t')
		return members_key(&detail->threads, shared, key);
	switch (key.code) {
	case '\r':
		return show_functions(detail, shared);
	case '\t':
		detail->counters_part++;
		return HANDLED;
	case ESCAPE:
	case SPECIAL(KEY_BACKSPACE):
		return (struct action){ .kind = ACTION_CLOSE };
	default:
		return IGNORED;
	}
}

#define DETAIL_OPS                                                                         \
	.state_size = sizeof(struct detail), .open = detail_open, .status = detail_status, \
	.update = detail_update, .key = detail_key, .draw = detail_draw

const struct page_ops detail_page = { DETAIL_OPS, .level = LEVEL_DRILL_DOWN };

/* A CPU's page is a level lower, so that a process can be opened from it. */
const struct page_ops cpu_page = { DETAIL_OPS, .level = LEVEL_MEMBERS };
