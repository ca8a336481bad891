/* The table for people. Scripts cut it by column too, so every width is perf's. */
#include <inttypes.h>
#include <math.h>

#include "output/perf_stat.h"
#include "util/utf8.h"

#define STAMP_WIDTH 16
#define AMOUNT_WIDTH 18
#define EVENT_WIDTH 32
#define UNKNOWN_EVENT_WIDTH 25
#define FIGURE_WIDTH 35
#define FURTHER_FIGURE_INDENT 49
#define THREAD_NAME_WIDTH 16

static void pad(FILE *out, int cells)
{
	fprintf(out, "%*s", cells > 0 ? cells : 0, "");
}

static void put_left(FILE *out, const char *text, int cells)
{
	display_print(out, text);
	pad(out, cells - display_width(text));
}

static void put_thread(FILE *out, const char *label)
{
	const char *id = strrchr(label, '-');
	int id_width = (int)strlen(id);

	pad(out, THREAD_NAME_WIDTH - (display_width(label) - id_width));
	display_print(out, label);
	pad(out, 9 - id_width);
	fputc(' ', out);
}

static void put_start(const struct perf_layout *layout, const struct perf_line *line)
{
	FILE *out = layout->out;

	if (layout->stamp)
		fprintf(out, "%*s ", STAMP_WIDTH, layout->stamp);
	if (layout->split == SPLIT_THREAD) {
		put_thread(out, line->label);
	} else if (layout->split == SPLIT_CPU) {
		fprintf(out, "%-10s ", line->label);
	} else if (layout->split == SPLIT_SOCKET) {
		fprintf(out, "%-6s %4u ", line->label, line->cpus);
	} else if (layout->split == SPLIT_CORE) {
		const char *core = strrchr(line->label, 'C');

		fprintf(out, "%.*s%-9s %4u ", (int)(core - line->label), line->label, core,
			line->cpus);
	}
}

static void put_figure(FILE *out, const struct perf_figure *figure)
{
	static const struct {
		int width;
		const char *suffix;
	} styles[] = {
		[STYLE_RATE] = { 8, "" },           [STYLE_RATIO] = { 7, " " },
		[STYLE_PERCENT] = { 7, "%" },       [STYLE_METRIC] = { 8, "" },
		[STYLE_FINE_PERCENT] = { 8, " %" },
	};
	int width = styles[figure->style].width;
	int used = figure->known ? fprintf(out, " # %*.*f%s ", width, perf_figure_decimals(figure),
					   figure->number, styles[figure->style].suffix)
				 : fprintf(out, " # %*s ", width, "-");

	put_left(out, figure->unit, FIGURE_WIDTH - used);
}

static void put_amount(const struct perf_layout *layout, const struct perf_line *line)
{
	int decimals = line->fractional ? 2 : 0;

	if (!perf_line_has_number(line))
		fprintf(layout->out, "%*s ", AMOUNT_WIDTH, perf_line_unknown(line));
	else if (layout->group_digits)
		fprintf(layout->out, "%'*.*Lf ", AMOUNT_WIDTH, decimals, line->amount);
	else
		fprintf(layout->out, "%*.*Lf ", AMOUNT_WIDTH, decimals, line->amount);
}

static void put_spread(FILE *out, double percent)
{
	if (percent > 0)
		fprintf(out, "  ( +-%6.2f%% )", percent);
}

void perf_table_line(const struct perf_layout *layout, const struct perf_line *line)
{
	FILE *out = layout->out;

	put_start(layout, line);
	put_amount(layout, line);
	put_left(out, line->unit, layout->unit_width + 1);
	put_left(out, line->event, perf_line_has_number(line) ? EVENT_WIDTH : UNKNOWN_EVENT_WIDTH);
	if (line->cgroup) {
		fputc(' ', out);
		display_print(out, line->cgroup);
	}
	if (!line->figures.len)
		pad(out, FIGURE_WIDTH);
	vec_each(figure, &line->figures) {
		if (figure != line->figures.items) {
			fputc('\n', out);
			put_start(layout, line);
			pad(out, FURTHER_FIGURE_INDENT + (layout->split == SPLIT_CPU ? 8 : 0));
		}
		put_figure(out, figure);
	}
	put_spread(out, line->spread_percent);
	if (perf_line_percent(line) < 100)
		fprintf(out, "  (%.2f%%)", perf_line_percent(line));
	fputc('\n', out);
}

void perf_table_heading(const struct perf_layout *layout)
{
	static const char *const rows[] = {
		[SPLIT_NONE] = "",
		[SPLIT_CPU] = " CPU       ",
		[SPLIT_CORE] = " core            cpus",
		[SPLIT_SOCKET] = " socket cpus",
		[SPLIT_THREAD] = "             comm-pid     ",
	};

	fprintf(layout->out, "#           time%s %*s unit events\n", rows[layout->split],
		AMOUNT_WIDTH, "counts");
}

void perf_table_title(const struct perf_layout *layout, const char *target, uint64_t runs)
{
	fputs("\n Performance counter stats for ", layout->out);
	display_print(layout->out, target);
	if (runs > 1)
		fprintf(layout->out, " (%" PRIu64 " runs)", runs);
	fputs(":\n\n", layout->out);
}

/* Enough to show three digits of the error. */
static int decimals_for_error(double error)
{
	if (error <= 0)
		return 9;
	return 2 + (error > 1 ? 0 : (int)ceil(-log10(error)));
}

void perf_table_footer(const struct perf_layout *layout, const struct perf_footer *footer)
{
	FILE *out = layout->out;

	if (footer->runs > 1) {
		int decimals = decimals_for_error(footer->elapsed_error);

		fprintf(out, "\n%*.*f +- %.*f seconds time elapsed", AMOUNT_WIDTH, decimals,
			footer->elapsed, decimals, footer->elapsed_error);
		put_spread(out, 100 * footer->elapsed_error / footer->elapsed);
	} else {
		fprintf(out, "\n%*.9f seconds time elapsed", AMOUNT_WIDTH, footer->elapsed);
		if (footer->has_usage)
			fprintf(out, "\n\n%*.9f seconds user\n%*.9f seconds sys\n", AMOUNT_WIDTH,
				footer->user, AMOUNT_WIDTH, footer->system);
	}
	fputs("\n\n", out);
}
