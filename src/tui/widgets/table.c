#include "tui/widgets/table.h"

#include <sys/param.h>

#include "tui/widgets/budget_bar.h"
#include "tui/widgets/command_cell.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"
#include "view/cgroup_name.h"

#define ROOM_FOR_A_NAME 18
#define LEAST_LEVELS 3
#define SIDEWAYS_STEP 16
#define WIDTH_FOR_BAR_AND_HISTORY 30
#define HEIGHT_FOR_A_LEGEND 5
#define ENDED " (ended)"

const struct row *table_row(const struct table *table)
{
	return table->cursor < table->listing.lines.len && !table->cursor_is_away
		       ? table->listing.lines.items[table->cursor].row
		       : NULL;
}

void table_select(struct table *table, size_t line)
{
	table->cursor_is_away = false;
	table->cursor = MIN(line, MAX(table->listing.lines.len, 1) - 1);
	table->selected = table_row(table) ? row_key_of(table_row(table)) : 0;
}

void table_move(struct table *table, long lines)
{
	table->following = false;
	table_select(table, (size_t)MAX((long)table->cursor + lines, 0));
}

void table_relist(struct table *table, const struct frame *frame)
{
	size_t line = 0;

	listing_build(&table->listing, frame, &table->options);
	size_t count = table->listing.lines.len;

	while (table->selected && line < count &&
	       row_key_of(table->listing.lines.items[line].row) != table->selected)
		line++;
	bool in_sight = line >= table->top && line < table->top + (size_t)table->rows_area.height;

	table->following &= line < count;
	if (table->selected)
		table_select(table,
			     line < count && (in_sight || table->following) ? line : table->cursor);
	else
		table->cursor = MIN(table->cursor, MAX(count, 1) - 1);
}

static void scroll_sideways(struct table *table, bool right)
{
	if (right && table->layout.hidden_after)
		table->columns_skipped++;
	else if (right && table->options.full_command)
		table->command_skipped += SIDEWAYS_STEP;
	else if (!right && table->command_skipped)
		table->command_skipped = MAX(table->command_skipped - SIDEWAYS_STEP, 0);
	else if (!right && table->columns_skipped)
		table->columns_skipped--;
}

void table_fold(struct table *table, bool collapse)
{
	size_t kept = 0;

	table_select(table, table->cursor);
	vec_each(key, &table->options.collapsed)
		if (*key != table->selected)
			table->options.collapsed.items[kept++] = *key;
	table->options.collapsed.len = kept;
	if (collapse)
		*vec_push(&table->options.collapsed) = table->selected;
}

static void close_branches_at(struct table *table, int depth)
{
	const struct line *lines = table->listing.lines.items;

	for (size_t i = 1; i < table->listing.lines.len; i++)
		if (lines[i - 1].depth == depth && lines[i].depth > depth)
			*vec_push(&table->options.collapsed) = row_key_of(lines[i - 1].row);
}

void table_fold_all(struct table *table)
{
	bool any_closed = false;

	vec_each(line, &table->listing.lines)
		any_closed |= line->collapsed;
	table->options.collapsed.len = 0;
	if (!any_closed)
		close_branches_at(table, 1);
	if (!any_closed && !table->options.collapsed.len)
		close_branches_at(table, 0);
}

void table_toggle_command_lines(struct table *table)
{
	table->options.full_command = !table->options.full_command;
	table->command_skipped = 0;
}

void table_sort_by(struct table *table, const char *column)
{
	text_copy(table->options.sort, sizeof(table->options.sort), column);
	table->options.reversed = false;
	if (!table->following)
		table->selected = table->cursor = 0;
}

static bool has_id(const struct row *row, const char *text)
{
	return search_id(row, text, false);
}

static bool has_start_of_id(const struct row *row, const char *text)
{
	return search_id(row, text, true);
}

static bool find_row(struct table *table, bool (*matches)(const struct row *, const char *),
		     int direction)
{
	size_t count = table->listing.lines.len;

	for (size_t step = direction != 0; count && step <= count; step++) {
		size_t line =
			(direction < 0 ? table->cursor + count - step : table->cursor + step) %
			count;

		if (matches(table->listing.lines.items[line].row, table->search)) {
			table_select(table, line);
			table->following = true;
			return true;
		}
	}
	return false;
}

/* A number is taken for a pid before it is looked for in command lines. */
bool table_search(struct table *table, const char *text, int direction)
{
	text_copy(table->search, sizeof(table->search), text);
	return !*text || (!direction && is_digit(*text) && find_row(table, has_id, 0)) ||
	       find_row(table, row_matches, direction) ||
	       find_row(table, has_start_of_id, direction);
}

bool table_clear_search(struct table *table)
{
	bool had_filter = *table->options.filter;

	*table->options.filter = *table->search = '\0';
	table->following = false;
	return had_filter;
}

static void sort_by_title(struct table *table, const struct plan *plan, size_t slot)
{
	struct ref column = table->layout.slots.items[slot].column;

	if (ref_equal(column, table->listing.sort))
		table->options.reversed = !table->options.reversed;
	else
		table_sort_by(table, plan_name_of(plan, column));
}

struct action table_key(struct table *table, const struct plan *plan, struct key key)
{
	switch (key.code) {
	case '/':
	case F_KEY(3):
		return action_dialog(DIALOG_SEARCH);
	case '<':
	case '>':
	case ',':
	case '.':
	case F_KEY(6):
		return action_dialog(DIALOG_SORT);
	case CLICK_SORT:
		sort_by_title(table, plan, key.which);
		break;
	case 'I':
		table->options.reversed = !table->options.reversed;
		break;
	case 'P':
	case 'M':
	case 'N':
		table_sort_by(table, key.code == 'P' ? "cpu" : key.code == 'M' ? "rss" : "pid");
		break;
	case SPECIAL(KEY_LEFT):
	case SPECIAL(KEY_RIGHT):
		scroll_sideways(table, key.code == SPECIAL(KEY_RIGHT));
		break;
	case '^':
	case CONTROL('a'):
		table->columns_skipped = 0;
		table->command_skipped = 0;
		break;
	case '$':
	case CONTROL('e'):
		table->scrolls_to_end = true;
		break;
	case 'F':
		table_select(table, table->cursor);
		table->following = !table->following;
		break;
	default:
		if (!key_movement(key.code, 1))
			return IGNORED;
		table_move(table, key_movement(key.code, table->rows_area.height));
	}
	return HANDLED;
}

struct key table_click(struct table *table, int y, int x)
{
	size_t line = table->top + (size_t)(y - table->rows_area.y);

	for (size_t i = table->layout.slots.len; y == table->rows_area.y - 1 && i--;)
		if (x >= table->layout.slots.items[i].x)
			return (struct key){ CLICK_SORT, .which = i };
	if (area_contains(table->rows_area, y, x) && line < table->listing.lines.len) {
		if (line == table->cursor && table->selected)
			return (struct key){ .code = '\r' };
		table_move(table, (long)line - (long)table->cursor);
	}
	return (struct key){ .code = NO_KEY };
}

/* Returns the cells of a budget's column that show the latest frame. The rest show its history. */
static int bar_width(const struct table *table, const struct slot_layout *slot)
{
	if (!table->history)
		return slot->width;
	return slot->width >= WIDTH_FOR_BAR_AND_HISTORY ? slot->width / 3 : 0;
}

static void draw_titles(const struct table *table, const struct frame *frame, struct pen pen)
{
	const struct glyphs *glyphs = theme_glyphs();
	const char *arrow = table->listing.descending ? glyphs->down : glyphs->up;
	struct pen edge = pen;

	vec_each(slot, &table->layout.slots) {
		bool sorted = ref_equal(slot->column, table->listing.sort);
		enum style style = sorted ? STYLE_SORTED : STYLE_HEADER;
		const char *title = plan_title_of(frame->plan, slot->column);
		struct pen part = pen_take(&pen, slot->width + slot->suffix + 1);

		if (column_is_budget(slot->column) && table->history) {
			struct pen now =
				pen_take(&part, bar_width(table, slot) + !!bar_width(table, slot));

			pen_put(&now, style, title);
			pen_pad(&now, style, pen_room(&now));
			title = "HISTORY";
		}
		if (!column_is_text(slot->column))
			pen_pad(&part, style,
				slot->width - display_width(title) - (sorted && !slot->suffix));
		pen_put(&part, style, title);
		pen_put(&part, style, mode_suffix(slot->mode));
		pen_put(&part, style, sorted ? arrow : "");
		pen_pad(&part, style, pen_room(&part));
	}
	pen_pad(&pen, STYLE_HEADER, pen_room(&pen));
	if (table->columns_skipped)
		pen_put(&edge, STYLE_SORTED, glyphs->left);
	edge.x = MAX(edge.end - 1, edge.x);
	if (table->layout.hidden_after)
		pen_put(&edge, STYLE_SORTED, glyphs->right);
}

static void draw_branches(struct pen *pen, const struct line *line, enum style style)
{
	const struct glyphs *glyphs = theme_glyphs();
	/* In a deep tree the outer levels are left out, so that the name stays on the screen. */
	int first = MAX(line->depth - MAX((pen_room(pen) - ROOM_FOR_A_NAME) / 2, LEAST_LEVELS), 0);

	if (first)
		pen_put(pen, style, glyphs->left);
	for (int depth = first; depth < line->depth; depth++) {
		bool continues = line->continuing >> depth & 1;

		if (depth < line->depth - 1)
			pen_put(pen, style, continues ? glyphs->trunk : "  ");
		else
			pen_put(pen, style, continues ? glyphs->branch : glyphs->last_branch);
	}
	pen_put(pen, style, line->collapsed ? "+" : line->depth ? " " : "");
}

static const char *skip_cells(const char *text, int cells)
{
	for (int width = 0; *text && cells > 0; cells -= width)
		display_next(&text, &width);
	return text;
}

static enum style text_style(const struct row *row, struct ref column)
{
	if (row->sum && row->figures->ran)
		return STYLE_PLAIN;
	if (!row->figures->ran || !row->task || row->task->info.exited)
		return column_is_command(column) && row->task ? STYLE_PLAIN : STYLE_QUIET;
	if (!column_is_command(column))
		return STYLE_PLAIN;
	return row->kind == ROW_THREAD ? STYLE_GOOD : STYLE_STRONG;
}

/* Writes what follows a row's name. */
static void describe_row(const struct row *row, char *text, size_t size)
{
	*text = '\0';
	if (row->kind == ROW_EXITED && row->sum)
		snprintf(text, size, " %s%zu", theme_glyphs()->times, row->sum->members);
	if (row->descendants)
		snprintf(text, size, " +%u", row->descendants);
}

static void draw_name(const struct table *table, struct command_cells *commands, struct pen *pen,
		      const struct row *row, const char *text, enum style style)
{
	bool has_ended = row->kind == ROW_EXITED || (row->task && row->task->info.exited);
	char name[COMMAND_TEXT_SIZE], count[32];

	describe_row(row, count, sizeof(count));
	if (row->kind == ROW_IDLE) {
		text = "(unused CPU time)";
	} else if (row->kind == ROW_CGROUP) {
		cgroup_short_name(name, sizeof(name), text);
		text = name;
	} else if (row->sum) {
		text += row->sum->name_at;
	} else if (table->command_skipped) {
		text = skip_cells(text, table->command_skipped);
	} else if (row->task) {
		text = command_cells_fit(commands, row, text != row->task->info.name,
					 pen_room(pen) - display_width(count));
	}
	draw_with_match(pen, style, text, commands->sought);
	pen_put(pen, style, count);
	if (has_ended && (pen_room(pen) >= (int)strlen(ENDED) || !strchr(text, ' ')))
		pen_put(pen, style == STYLE_SELECTED ? style : STYLE_QUIET, ENDED);
}

static void draw_budget(const struct table *table, const struct frame *frame, const struct row *row,
			const struct slot_layout *slot, struct pen pen)
{
	struct budget budget = budget_of(frame, row);
	int width = bar_width(table, slot);

	budget_draw_bar(pen_take(&pen, width), &budget);
	pen_take(&pen, width > 0);
	if (!table->history)
		return;
	struct area past = { pen.y, pen.x, 1, pen_room(&pen) };

	pen_pad(&pen, STYLE_PLAIN, past.width);
	budget_draw_history(past, trends_budgets_of(table->history, row_key_of(row)));
}

static bool shows_budget(const struct table *table)
{
	vec_each(slot, &table->layout.slots)
		if (column_is_budget(slot->column))
			return true;
	return false;
}

static bool is_tagged(const struct table *table, const struct row *row)
{
	return table->tags && tags_hold(table->tags, row);
}

/* Most lines are of tasks that rest alike, whose shared figures need to be formatted only once. */
static bool repeats_figures(const struct table *table, size_t index)
{
	if (index == table->top || index == table->cursor || index - 1 == table->cursor ||
	    table->history || (table->baseline && table->baseline->frames))
		return false;
	const struct row *row = table->listing.lines.items[index].row;
	const struct row *above = table->listing.lines.items[index - 1].row;

	return row->figures == above->figures && row->kind == above->kind && row->task &&
	       row->task->info.threads == above->task->info.threads &&
	       is_tagged(table, row) == is_tagged(table, above);
}

static void draw_line(const struct table *table, const struct frame *frame,
		      struct command_cells *commands, size_t index, struct pen pen)
{
	const struct line *line = &table->listing.lines.items[index];
	const struct row *row = line->row;
	bool selected = index == table->cursor && !table->cursor_is_away;
	bool tagged = is_tagged(table, row), repeats = repeats_figures(table, index);
	/* The baseline holds neither the sums of branches nor the shares of members. */
	const struct baseline *baseline =
		row->descendants || table->options.members_of ? NULL : table->baseline;

	if (selected)
		pen_pad(&(struct pen){ pen.y, pen.x, pen.end }, STYLE_SELECTED, pen_room(&pen));
	vec_each(slot, &table->layout.slots) {
		if (repeats &&
		    (column_is_measured(slot->column) || column_is_budget(slot->column))) {
			pen_copy_above(&pen, slot->width + slot->suffix + 1);
			continue;
		}
		if (column_is_budget(slot->column)) {
			draw_budget(table, frame, row, slot, pen_take(&pen, slot->width));
			pen_take(&pen, 1);
			continue;
		}
		struct cell cell = cell_of(frame, row, slot->column, slot->width);
		enum departure departure =
			baseline_compare(baseline, frame, row, slot->column, slot->width, &cell);
		struct pen part = pen_take(&pen, slot->width + slot->suffix);
		enum style style = column_is_text(slot->column) && row->kind != ROW_CPU
					   ? text_style(row, slot->column)
					   : style_of_figure(cell.status, cell.alert);
		const char *text = cell_text(&cell);

		/* A sleeper's waits are real figures, but they should not draw the eye. */
		if ((!row->figures->ran || row->kind == ROW_IDLE) &&
		    column_is_measured(slot->column) && !cell.alert)
			style = STYLE_QUIET;
		/* With a figure for CPU%, idle time would look like the busiest process. */
		if (row->kind == ROW_IDLE &&
		    !strcmp(plan_name_of(frame->plan, slot->column), "cpu"))
			text = "idle";
		if (tagged && !cell.alert)
			style = STYLE_CAUTION;
		if (selected && !cell.alert)
			style = STYLE_SELECTED;
		if (departure > DEPARTURE_USUAL)
			style = departure == DEPARTURE_WORSE ? STYLE_BAD_CELL : STYLE_GOOD_CELL;
		if (table->options.process_id && row->kind == ROW_PROCESS &&
		    ref_equal(slot->column, field_ref(FIELD_TID)))
			text = "all";
		if (slot->column.kind == REF_FIELD &&
		    slot->column.index == (row->kind == ROW_THREAD ? FIELD_TID : FIELD_PID) &&
		    search_id(row, commands->sought, false))
			style = STYLE_FRAME_MATCH;
		if (column_is_command(slot->column) ||
		    (row->kind == ROW_CGROUP && column_is_text(slot->column))) {
			draw_branches(&part, line, selected ? style : STYLE_ACCENT);
			if (tagged)
				pen_put(&part, style, theme_glyphs()->knob);
			draw_name(table, commands, &part, row, text, style);
		} else if (column_is_text(slot->column)) {
			pen_put(&part, style, text);
		} else {
			pen_put_right(&part, style, text, slot->width);
			if (cell.alert)
				pen_printf(&part, style, "%-2s", alert_mark(cell.alert));
		}
		pen_take(&pen, 1);
	}
}

static void fit_layout(struct table *table, const struct frame *frame, int width, int name_width)
{
	table->layout.name_width = table->options.members_of
					   ? width * 2 / 5
					   : MIN(MAX(table->name_width, name_width), width / 4);
	layout_fit(&table->layout, frame, &table->listing, table->options.scope, width,
		   table->columns_skipped);
}

static int last_column_width(const struct table *table)
{
	return table->layout.slots.len
		       ? table->layout.slots.items[table->layout.slots.len - 1].width
		       : 0;
}

static void scroll_to_end(struct table *table, const struct frame *frame, int width)
{
	const struct row *row = table_row(table);
	const char *cmdline = row && row->task ? row->task->process->info.cmdline : NULL;

	while (table->layout.hidden_after && table->columns_skipped < table->listing.columns.len) {
		table->columns_skipped++;
		fit_layout(table, frame, width, 0);
	}
	if (table->options.full_command && cmdline)
		table->command_skipped = MAX(display_width(cmdline) - last_column_width(table), 0);
	table->scrolls_to_end = false;
}

/* Namesakes that run, and matches, may take room from the figures. Sleepers make do without. */
static void make_room_for_names(struct table *table, const struct frame *frame,
				const struct command_cells *commands, size_t end, int width)
{
	int available = last_column_width(table), for_namesakes = 0, for_matches = 0;

	for (size_t i = table->top; available < width / 4 && i < end; i++) {
		const struct row *row = table->listing.lines.items[i].row;

		if (!row->task || !(row->figures->active || *commands->sought))
			continue;
		struct command command = command_cells_find(commands, row);
		int least = row->figures->active ? command_least_width(&command) : 0;
		int with_match = command_match_width(&command);

		for_namesakes = MAX(for_namesakes, least);
		for_matches = MAX(for_matches, with_match);
	}
	if (for_namesakes > available)
		table->name_width = MAX(table->name_width, for_namesakes);
	if (MAX(for_namesakes, for_matches) > available)
		fit_layout(table, frame, width, for_matches);
}

void table_draw(struct table *table, const struct frame *frame, struct area area)
{
	size_t count = table->listing.lines.len;
	struct pen titles = pen_in(area_take_top(&area, 1), 0);
	struct command_cells commands = {
		.sought = *table->search ? table->search : table->options.filter,
		.with_arguments =
			table->options.members_of && table->options.members_kind != ROW_CPU,
	};

	fit_layout(table, frame, area.width, 0);
	if (table->scrolls_to_end)
		scroll_to_end(table, frame, area.width);
	if (shows_budget(table) && area.height >= HEIGHT_FOR_A_LEGEND)
		budget_draw_legend(pen_in(area_take_bottom(&area, 1), 0));
	table->rows_area = area;
	size_t height = (size_t)MAX(area.height, 1);

	table->top = MIN(table->top, table->cursor);
	table->top = MIN(table->top, MAX(count, height) - height);
	table->top = MAX(table->top, MAX(table->cursor + 1, height) - height);
	size_t end = MIN(count, table->top + height);

	command_cells_start(&commands, &table->listing, table->top, height);
	make_room_for_names(table, frame, &commands, end, area.width);
	draw_titles(table, frame, titles);
	for (size_t i = table->top; i < end; i++)
		draw_line(table, frame, &commands, i, pen_in(area, (int)(i - table->top)));
	command_cells_done(&commands);
	struct pen pen = pen_in(area, 0);

	if (!count)
		pen_put(&pen, STYLE_QUIET, " Nothing to show.");
}

void table_done(struct table *table)
{
	listing_done(&table->listing);
	vec_free(&table->layout.slots);
	vec_free(&table->options.collapsed);
}
