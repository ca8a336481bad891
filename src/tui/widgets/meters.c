#include "tui/widgets/meters.h"

#include <math.h>
#include <sys/param.h>

#include "tui/keys.h"
#include "util/clock.h"
#include "view/cell.h"

#define LEAST_BAR_WIDTH 20
#define USUAL_BARS_ACROSS 4
#define IPC_WIDTH 5
#define CELL_LABEL_WIDTH 6
#define CELLS_IN_A_BLOCK 8

static struct value busy_share(const struct frame *frame, const struct row *row)
{
	struct value time =
		figures_value(row->figures, frame->plan, (struct ref){ REF_INPUT, INPUT_CPU_TIME });

	time.number = fmin(time.number / ns_to_seconds(MAX(frame->summary.interval_ns, 1)), 1);
	return time;
}

static struct ref ipc_metric(const struct plan *plan)
{
	return plan->headline_scope == SCOPE_CPU ? plan->headlines[HEADLINE_IPC]
						 : (struct ref){ REF_NONE, 0 };
}

static void draw_bar(const struct frame *frame, const struct row *row, bool with_ipc,
		     struct pen pen)
{
	struct ref ipc = ipc_metric(frame->plan);
	enum alert alert = figures_alert(row->figures, ipc);
	struct value busy = busy_share(frame, row);
	char percent[CELL_SIZE];

	pen_printf(&pen, STYLE_ACCENT, "%*d", frame->cpus > 100 ? 4 : 3, row->cpu);
	pen_put(&pen, STYLE_STRONG, "[");
	struct pen bar =
		pen_take(&pen, pen_room(&pen) - 2 - (with_ipc ? IPC_WIDTH + ALERT_MARK_WIDTH : 0));
	struct pen strokes = pen_take(&bar, pen_room(&bar) - 4);

	for (long left = lround(busy.number * pen_room(&strokes)); left > 0; left--)
		pen_put(&strokes, style_of_alert(alert), theme_glyphs()->bar);
	snprintf(percent, sizeof(percent), "%.0f%%", 100 * busy.number);
	pen_put_right(&bar, STYLE_PLAIN, value_known(busy) ? percent : status_mark(busy.status), 4);
	pen_put(&pen, STYLE_STRONG, "]");
	if (!with_ipc)
		return;
	struct cell cell = cell_of(frame, row, ipc, IPC_WIDTH);

	pen_put_right(&pen, style_of_figure(cell.status, alert), cell.number, IPC_WIDTH + 1);
	pen_put(&pen, style_of_figure(cell.status, alert), alert_mark(alert));
}

static void draw_bars(const struct frame *frame, struct area area, int across)
{
	struct value ipc =
		figures_value(frame->totals[SCOPE_CPU], frame->plan, ipc_metric(frame->plan));

	for (int i = 0; i < (int)frame->cpus; i++) {
		struct pen line = pen_in(area, i / across);

		pen_take(&line, i % across * (area.width / across));
		int from = line.x;

		draw_bar(frame, &frame->rows.items[i], ipc.status < PTOP_UNRELIABLE,
			 pen_take(&line, area.width / across));
		hotspot_add(&line, from, CLICK_CPU, (size_t)i);
	}
}

/* A cell shows the busiest of its CPUs, in the colour of the worst. */
static void draw_cell(const struct frame *frame, int first, int count, struct pen *pen)
{
	enum alert worst = ALERT_NONE;
	double busiest = -1;

	for (int i = first; i < first + count && i < (int)frame->cpus; i++) {
		const struct row *row = &frame->rows.items[i];
		struct value busy = busy_share(frame, row);
		enum alert alert = figures_alert(row->figures, ipc_metric(frame->plan));

		worst = MAX(worst, alert);
		if (value_known(busy))
			busiest = fmax(busiest, busy.number);
	}
	if (busiest < 0)
		pen_put(pen, STYLE_QUIET, "?");
	else
		pen_put(pen, style_of_alert(worst),
			theme_glyphs()->ramp[lround(busiest * (RAMP_STEPS - 1))]);
}

static void draw_cells(const struct frame *frame, struct area *area, int most_lines)
{
	int cpus = (int)frame->cpus;
	int blocks = MAX((area->width - CELL_LABEL_WIDTH + 1) / (CELLS_IN_A_BLOCK + 1), 1);
	int across = (1 << ilogb(blocks)) * CELLS_IN_A_BLOCK;
	int each = (cpus + across * most_lines - 1) / (across * most_lines);
	int cells = (cpus + each - 1) / each;
	struct area block = area_take_top(area, (cells + across - 1) / across);
	struct pen pen = pen_in(block, 0);

	for (int cell = 0; cell < cells; cell++) {
		int first = cell * each;

		if (cell % across == 0) {
			pen = pen_in(block, cell / across);
			pen_printf(&pen, STYLE_ACCENT, "%*d", CELL_LABEL_WIDTH - 1,
				   frame->rows.items[first].cpu);
		}
		pen_take(&pen, cell % CELLS_IN_A_BLOCK == 0);
		draw_cell(frame, first, each, &pen);
		hotspot_add(&pen, pen.x - 1, CLICK_CPU, (size_t)first);
	}
}

/* The first rows of a frame are those of the CPUs. */
void meters_draw(const struct frame *frame, struct area *area, int most_lines)
{
	int cpus = (int)frame->cpus;

	if (!cpus || most_lines < 1)
		return;
	int most_across = area->width / LEAST_BAR_WIDTH;
	int across = MIN(cpus, area->width >= 120 ? USUAL_BARS_ACROSS : USUAL_BARS_ACROSS / 2);

	across = MAX(MIN(across, most_across), (cpus + most_lines - 1) / most_lines);
	if (across <= most_across)
		draw_bars(frame, area_take_top(area, (cpus + across - 1) / across), across);
	else
		draw_cells(frame, area, most_lines);
}
