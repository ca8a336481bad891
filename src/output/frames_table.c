#include "output/frames.h"
#include "util/clock.h"
#include "util/utf8.h"
#include "view/budget.h"
#include "view/cell.h"
#include "view/firing_text.h"
#include "view/layout.h"
#include "view/moment.h"
#include "view/verdict.h"

#define MOST_VERDICTS 5

/* Pads only before text, so that no line ends in spaces. */
static void put_at(FILE *out, int *x, int target, const char *text)
{
	if (!*text)
		return;
	fprintf(out, "%*s", target - *x, "");
	display_print(out, text);
	*x = target + display_width(text);
}

static void put_slot(FILE *out, int *x, const struct slot_layout *slot, const char *text,
		     const char *suffix)
{
	int slack = column_is_text(slot->column) ? 0 : slot->width - display_width(text);

	put_at(out, x, slot->x + slack, text);
	put_at(out, x, slot->x + slot->width, suffix);
}

static void put_title(const struct printing *printing)
{
	const struct frame *frame = printing->frame;
	const struct tick_summary *summary = &frame->summary;
	struct cell load = cell_of_value(frame->load, 1, UNLIMITED_WIDTH);
	char time[MOMENT_SIZE];

	format_moment(time, summary->time_ns, false);
	fprintf(printing->out, "%sptop %s  %s %.2f s  ", printing->first ? "" : "\n", time,
		printing->view->totals ? "totals over" : "interval",
		ns_to_seconds(printing->view->totals ? frame->totals_ns : summary->interval_ns));
	display_print(printing->out, summary->engine);
	fprintf(printing->out, " engine  %zu CPU%s  busy %s%%", frame->cpus,
		frame->cpus == 1 ? "" : "s", load.number);
	if (summary->overflowed)
		fputs("  tables overflowed (the rest is unattributed)", printing->out);
	if (summary->threads_waiting)
		fprintf(printing->out, "  counting %zu of %zu tasks (out of descriptors)",
			summary->threads_watched,
			summary->threads_watched + summary->threads_waiting);
	fputc('\n', printing->out);
	if (printing->first && *printing->notice) {
		display_print(printing->out, printing->notice);
		fputc('\n', printing->out);
	}
}

static void put_legend(FILE *out, unsigned statuses)
{
	const char *separator = "(";

	for (enum ptop_status status = PTOP_SCALED; status < STATUS_COUNT; status++) {
		if (statuses & 1U << status) {
			fprintf(out, "%s%s %s", separator, status_mark(status),
				status_meaning(status));
			separator = "; ";
		}
	}
	fputs(*separator == ';' ? ")\n" : "", out);
}

static void put_bar_legend(const struct printing *printing)
{
	const char *separator = "(";
	struct budget all = { { 0 } };

	vec_each(line, &printing->listing->lines) {
		struct budget budget = budget_of(printing->frame, line->row);
		int counts[BUDGET_PARTS];

		budget_divide(&budget, fields[FIELD_BUDGET].width, counts);
		for (int part = 0; part < BUDGET_PARTS; part++)
			all.threads[part] += (float)counts[part];
	}
	for (int part = 0; part < BUDGET_PARTS; part++) {
		if (all.threads[part] > 0) {
			fprintf(printing->out, "%s%s %s", separator, budget_legend[part].ascii,
				budget_legend[part].full);
			separator = "; ";
		}
	}
	fputs(*separator == ';' ? ")\n" : "", printing->out);
}

static void put_verdicts(const struct printing *printing)
{
	char verdict[VERDICT_SIZE];
	int printed = 0;

	vec_each(line, &printing->listing->lines) {
		if (!verdict_write(verdict, sizeof(verdict), printing->frame, line->row))
			continue;
		display_print(printing->out, verdict);
		fputc('\n', printing->out);
		if (++printed == MOST_VERDICTS)
			break;
	}
}

static void put_alert(const char *line, void *out)
{
	fputs("Alert ", out);
	display_print(out, line);
	fputc('\n', out);
}

void print_table(const struct printing *printing)
{
	const struct frame *frame = printing->frame;
	struct layout layout = { 0 };
	unsigned statuses = 0;
	int x = 0;

	put_title(printing);
	layout_whole(&layout, frame, printing->listing, printing->view->scope);
	vec_each(slot, &layout.slots)
		put_slot(printing->out, &x, slot, plan_title_of(frame->plan, slot->column),
			 mode_suffix(slot->mode));
	fputc('\n', printing->out);
	vec_each(line, &printing->listing->lines) {
		x = 0;
		vec_each(slot, &layout.slots) {
			struct cell cell = cell_of(frame, line->row, slot->column, UNLIMITED_WIDTH);

			put_slot(printing->out, &x, slot, cell_text(&cell), alert_mark(cell.alert));
			statuses |= 1U << cell.status;
		}
		fputc('\n', printing->out);
	}
	if (printing->view->sockets && !frame->sockets.len)
		fputs("(" SOCKETS_UNKNOWN ")\n", printing->out);
	put_legend(printing->out, statuses);
	if (refs_hold(&printing->listing->columns, field_ref(FIELD_BUDGET)))
		put_bar_legend(printing);
	if (verdict_is_printed(frame->plan))
		put_verdicts(printing);
	fired_each_line(&frame->fired, put_alert, printing->out);
	vec_free(&layout.slots);
}
