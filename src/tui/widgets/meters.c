#include "tui/widgets/meters.h"

#include <math.h>
#include <sys/param.h>

#include "tui/keys.h"
#include "tui/widgets/load_bar.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"

#define LEAST_BAR_WIDTH 15
#define USUAL_BAR_WIDTH 36
#define IPC_WIDTH 5
#define IPC_ROOM (1 + IPC_WIDTH + ALERT_MARK_WIDTH)
#define CELLS_IN_A_BLOCK 8
#define SUM_BAR_WIDTH 24
#define MOST_GROUPS 8
#define LABEL_SIZE 24
/* A cell may show the mark of steal or system time, once that is this percentage of its CPU. */
#define MUCH_TIME 20

/* The CPUs of one core type in one socket. They start on a line of their own. */
struct cpu_group {
	const char *core_type;
	int socket;
	int count;
	char label[LABEL_SIZE];
};

struct meters {
	const struct frame *frame;
	bool by_socket, by_type;
	struct cpu_group groups[MOST_GROUPS];
	int group_count;
	int label_width, number_width;
	struct ref ipc; /* REF_NONE unless it counts */
};

static bool is_in_group(const struct meters *meters, const struct cpu_group *group,
			const struct row *row)
{
	return (!meters->by_socket || group->socket == row->socket) &&
	       (!meters->by_type ||
		!strcmp(group->core_type, row->core_type ? row->core_type : ""));
}

/* Fails if there are more groups than `most`. The first rows of a frame are those of the CPUs. */
static bool gather_groups(struct meters *meters, int most)
{
	const struct row *rows = meters->frame->rows.items;

	meters->group_count = 0;
	for (const struct row *row = rows; row < rows + meters->frame->cpus; row++) {
		int i = 0;

		while (i < meters->group_count && !is_in_group(meters, &meters->groups[i], row))
			i++;
		if (i == most)
			return false;
		if (i == meters->group_count)
			meters->groups[meters->group_count++] =
				(struct cpu_group){ row->core_type ? row->core_type : "",
						    row->socket };
		meters->groups[i].count++;
	}
	return true;
}

/* Where lines are short, sockets and then core types share them. */
static void choose_groups(struct meters *meters, int most_lines)
{
	int most = MIN(most_lines, MOST_GROUPS);

	meters->by_socket = frame_has_several_sockets(meters->frame);
	meters->by_type = true;
	while (!gather_groups(meters, most)) {
		meters->by_type = meters->by_socket;
		meters->by_socket = false;
	}
	for (int i = 0; meters->group_count > 1 && i < meters->group_count; i++) {
		struct cpu_group *group = &meters->groups[i];

		if (meters->by_socket && group->socket != NO_SOCKET)
			text_append(group->label, LABEL_SIZE, " S%d", group->socket);
		if (*group->core_type)
			text_append(group->label, LABEL_SIZE, " %.12s", group->core_type);
		meters->label_width = MAX(meters->label_width, display_width(group->label));
	}
}

static int lines_for(const struct meters *meters, int cpus_in_a_line)
{
	int lines = 0;

	for (int i = 0; i < meters->group_count; i++)
		lines += howmany(meters->groups[i].count, cpus_in_a_line);
	return lines;
}

/* Walks through the CPUs of a group, a line at a time. */
struct cursor {
	const struct cpu_group *group;
	const struct row *row;
	int left;
};

static const struct row *next_cpu(const struct meters *meters, struct cursor *cursor)
{
	while (!is_in_group(meters, cursor->group, cursor->row))
		cursor->row++;
	cursor->left--;
	return cursor->row++;
}

static void add_click(const struct meters *meters, const struct pen *pen, int from,
		      const struct row *row)
{
	hotspot_add(pen, from, CLICK_CPU, (size_t)(row - meters->frame->rows.items));
}

static void put_number(const struct meters *meters, struct pen *pen, const struct row *row)
{
	pen_printf(pen, STYLE_ACCENT, "%*d", meters->number_width, row->cpu);
}

/* A narrow bar has no room for the IPC, and keeps only the mark that it is poor. */
static void draw_bar(const struct meters *meters, const struct row *row, struct pen pen)
{
	struct load_split split = load_split_of(meters->frame, row->figures, 1);
	bool with_ipc =
		meters->ipc.kind != REF_NONE && pen_room(&pen) >= LEAST_BAR_WIDTH + IPC_ROOM;

	put_number(meters, &pen, row);
	load_draw_bar(pen_take(&pen, pen_room(&pen) - (with_ipc ? IPC_ROOM : 1)), &split);
	if (meters->ipc.kind == REF_NONE)
		return;
	struct cell cell = cell_of(meters->frame, row, meters->ipc, IPC_WIDTH);
	enum style style = style_of_figure(cell.status, cell.alert);

	if (with_ipc)
		pen_put_right(&pen, style, cell.number, IPC_WIDTH + 1);
	pen_put(&pen, style, alert_mark(cell.alert));
}

/* A line has `across` bars if `cpus_in_a_cell` is 0, and otherwise that many cells. */
struct arrangement {
	int across, cpus_in_a_cell;
};

static void draw_bars(const struct meters *meters, struct cursor *cursor, int across,
		      struct pen pen)
{
	int width = pen_room(&pen) / across;

	for (int i = 0; i < across && cursor->left; i++) {
		const struct row *row = next_cpu(meters, cursor);
		int from = pen.x;

		draw_bar(meters, row, pen_take(&pen, width));
		add_click(meters, &pen, from, row);
	}
}

/* The ramp of a terminal without Unicode has the mark of system time, so digits replace it. */
static void draw_cell(struct pen *pen, const struct load_split *split, enum alert alert)
{
	const struct value *parts = split->parts;
	enum load_part part = parts[LOAD_STEAL].number >= MUCH_TIME                 ? LOAD_STEAL
			      : parts[LOAD_SYSTEM].number > parts[LOAD_USER].number ? LOAD_SYSTEM
										    : LOAD_USER;
	enum style style = alert ? style_of_figure(PTOP_EXACT, alert) : load_legend[part].style;
	double busy = split->busy.number / 100;

	if (!value_known(split->busy))
		pen_put(pen, STYLE_QUIET, "?");
	else if (part == LOAD_STEAL ||
		 (part == LOAD_SYSTEM && parts[part].number >= MUCH_TIME && !theme_has_colour()))
		pen_printf(pen, style, "%c", load_legend[part].mark);
	else if (utf8_locale())
		pen_put(pen, style, theme_glyphs()->ramp[lround(busy * (RAMP_STEPS - 1))]);
	else
		pen_printf(pen, style, "%c", "_1234567899"[lround(busy * 10)]);
}

static double demand_of(const struct load_split *split)
{
	return value_known(split->busy) ? split->busy.number + split->parts[LOAD_STEAL].number : -1;
}

/* A cell shows the busiest of its CPUs. If there is room, a bar after the cells sums them all. */
static void draw_cells(const struct meters *meters, struct cursor *cursor,
		       struct arrangement arrangement, struct pen pen)
{
	struct measure times[INPUT_COUNT] = { 0 };
	size_t cpus = 0;

	for (int cell = 0; cell < arrangement.across; cell++) {
		struct load_split busiest = { .busy = value_unknown(PTOP_UNMONITORED) };
		const struct row *first = NULL;
		enum alert worst = ALERT_NONE;

		for (int i = 0; i < arrangement.cpus_in_a_cell && cursor->left; i++, cpus++) {
			const struct row *row = next_cpu(meters, cursor);
			struct load_split split = load_split_of(meters->frame, row->figures, 1);

			first = first ? first : row;
			busiest = demand_of(&split) > demand_of(&busiest) ? split : busiest;
			worst = MAX(worst,
				    figures_alert(row->figures, meters->frame->plan, meters->ipc));
			for (int input = INPUT_CPU_TIME; input <= INPUT_STEAL_TIME; input++)
				count_add(&times[input].count,
					  &row->figures->measures[input].count);
		}
		if (first && !cell)
			put_number(meters, &pen, first);
		pen_take(&pen, (cell % CELLS_IN_A_BLOCK == 0) + !first);
		if (!first)
			continue;
		draw_cell(&pen, &busiest, worst);
		add_click(meters, &pen, pen.x - 1, first);
	}
	if (pen_room(&pen) < LEAST_BAR_WIDTH)
		return;
	struct load_split sum =
		load_split_of(meters->frame, &(struct figures){ .measures = times }, cpus);

	pen_take(&pen, 1);
	load_draw_bar(pen_take(&pen, pen_room(&pen) - 1), &sum);
}

/* Returns the most cells that fit in the width, as a power of two. */
static int cells_within(int width)
{
	return (1 << ilogb(MAX(width / (CELLS_IN_A_BLOCK + 1), 1))) * CELLS_IN_A_BLOCK;
}

static struct arrangement arrange(const struct meters *meters, int width, int most_lines)
{
	int largest = 1;

	for (int i = 0; i < meters->group_count; i++)
		largest = MAX(largest, meters->groups[i].count);
	for (int across = MIN(largest, MAX(width / USUAL_BAR_WIDTH, 2));
	     across * LEAST_BAR_WIDTH <= width; across++)
		if (lines_for(meters, across) <= most_lines)
			return (struct arrangement){ across, 0 };
	width -= meters->number_width;
	struct arrangement cells = { cells_within(width - SUM_BAR_WIDTH), 1 };

	if (lines_for(meters, cells.across) > most_lines)
		cells.across = cells_within(width);
	while (lines_for(meters, cells.across * cells.cpus_in_a_cell) > most_lines)
		cells.cpus_in_a_cell++;
	cells.across = MIN(cells.across, roundup(largest, CELLS_IN_A_BLOCK));
	return cells;
}

static struct ref ipc_that_counts(const struct frame *frame)
{
	const struct plan *plan = frame->plan;
	struct ref ipc = plan->headlines[HEADLINE_IPC];

	if (plan->headline_scope == SCOPE_CPU &&
	    figures_value(frame->totals[SCOPE_CPU], plan, ipc).status < PTOP_UNRELIABLE)
		return ipc;
	return (struct ref){ REF_NONE, 0 };
}

void meters_draw(const struct frame *frame, struct area *area, int most_lines)
{
	if (!frame->cpus || most_lines < 1)
		return;
	struct meters meters = { .frame = frame,
				 .number_width =
					 frame->rows.items[frame->cpus - 1].cpu > 999 ? 5 : 4,
				 .ipc = ipc_that_counts(frame) };

	choose_groups(&meters, most_lines);
	struct arrangement arrangement =
		arrange(&meters, area->width - meters.label_width, most_lines);

	for (int i = 0; i < meters.group_count; i++) {
		const struct cpu_group *group = &meters.groups[i];
		struct cursor cursor = { group, frame->rows.items, group->count };

		while (cursor.left) {
			struct pen pen = pen_in(area_take_top(area, 1), 0);
			struct pen label = pen_take(&pen, meters.label_width);

			pen_put(&label, STYLE_STRONG,
				cursor.left == group->count ? group->label : "");
			if (arrangement.cpus_in_a_cell)
				draw_cells(&meters, &cursor, arrangement, pen);
			else
				draw_bars(&meters, &cursor, arrangement.across, pen);
		}
	}
}
