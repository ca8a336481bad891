#include "output/perf_stat.h"

#include <inttypes.h>
#include <math.h>

#include "output/escape.h"
#include "util/utf8.h"

#define STAMP_WIDTH 16
#define AMOUNT_WIDTH 18
#define EVENT_WIDTH 32
#define UNKNOWN_EVENT_WIDTH 25
#define FIGURE_WIDTH 35
#define FURTHER_FIGURE_INDENT 49
#define THREAD_NAME_WIDTH 16
#define FIELDS_BEFORE_FURTHER_FIGURE 3

/* As in perf, a target that never ran has no number either. */
bool perf_line_has_number(const struct perf_line *line)
{
	return line->count.status != PTOP_IDLE && status_has_number(line->count.status);
}

static const char *perf_line_unknown(const struct perf_line *line)
{
	return line->count.status == PTOP_NOT_SUPPORTED ? "<not supported>" : "<not counted>";
}

static double perf_line_percent(const struct perf_line *line)
{
	enum ptop_status status = line->count.status;

	if (status <= PTOP_EXACT || status == PTOP_NOT_SUPPORTED)
		return 100;
	/*
	 * This percentage is the only sign that a count is an estimate, so it never rounds to 100.
	 */
	return fmin(100 * count_coverage(&line->count), 99.99);
}

static int perf_figure_decimals(const struct perf_figure *figure)
{
	if (figure->style == STYLE_METRIC)
		return figure->decimals;
	return figure->style == STYLE_RATE || figure->style == STYLE_FINE_PERCENT ? 3 : 2;
}

/* Unlike perf, ptop escapes the names in CSV and JSON, and their numbers ignore the locale. */

static void csv_field(const struct perf_layout *layout, const char *name)
{
	escape_csv(layout->out, name, layout->separator);
	fputs(layout->separator, layout->out);
}

/* Prints the fields before the count, and returns how many of them name the row. */
static int csv_start(const struct perf_layout *layout, const struct perf_line *line)
{
	if (layout->stamp)
		fprintf(layout->out, "%*s%s", STAMP_WIDTH, layout->stamp, layout->separator);
	if (layout->split == SPLIT_NONE)
		return 0;
	csv_field(layout, line->label);
	if (layout->split != SPLIT_CORE && layout->split != SPLIT_SOCKET)
		return 1;
	fprintf(layout->out, "%u%s", line->cpus, layout->separator);
	return 2;
}

static void csv_figure(const struct perf_layout *layout, const struct perf_figure *figure)
{
	fputs(layout->separator, layout->out);
	if (figure && figure->known)
		fprintf(layout->out, "%.*f", perf_figure_decimals(figure), figure->number);
	fprintf(layout->out, "%s%s\n", layout->separator, figure ? figure->unit : "");
}

static void csv_line(const struct perf_layout *layout, const struct perf_line *line)
{
	FILE *out = layout->out;
	const char *separator = layout->separator;
	int row_fields = csv_start(layout, line);

	if (perf_line_has_number(line))
		fprintf(out, "%.*Lf%s", line->fractional ? 2 : 0, line->amount, separator);
	else
		fprintf(out, "%s%s", perf_line_unknown(line), separator);
	csv_field(layout, line->unit);
	csv_field(layout, line->event);
	if (line->cgroup)
		csv_field(layout, line->cgroup);
	if (layout->has_spread)
		fprintf(out, "%.2f%%%s", line->spread_percent, separator);
	fprintf(out, "%" PRIu64 "%s%.2f", line->count.counted_ns, separator,
		perf_line_percent(line));
	csv_figure(layout, line->figures.len ? line->figures.items : NULL);
	for (size_t i = 1; i < line->figures.len; i++) {
		csv_start(layout, line);
		for (int n = FIELDS_BEFORE_FURTHER_FIGURE + row_fields + !!line->cgroup; n; n--)
			fputs(separator, out);
		csv_figure(layout, &line->figures.items[i]);
	}
}

static void json_name(FILE *out, const char *key, const char *name, const char *after)
{
	fprintf(out, "\"%s\" : ", key);
	escape_json(out, name);
	fputs(after, out);
}

static void json_start(const struct perf_layout *layout, const struct perf_line *line)
{
	FILE *out = layout->out;

	fputc('{', out);
	if (layout->stamp)
		fprintf(out, "\"interval\" : %s, ", layout->stamp);
	if (layout->split == SPLIT_CPU) {
		json_name(out, "cpu", line->label + strlen("CPU"), ", ");
	} else if (layout->split == SPLIT_THREAD) {
		json_name(out, "thread", line->label, ", ");
	} else if (layout->split != SPLIT_NONE) {
		json_name(out, layout->split == SPLIT_CORE ? "core" : "socket", line->label, ", ");
		fprintf(out, "\"aggregate-number\" : %u, ", line->cpus);
	}
}

/* A line with no figure has perf's zero, with an empty unit. */
static void json_figure(FILE *out, const struct perf_figure *figure)
{
	if (figure && !figure->known)
		fputs("\"metric-value\" : null, ", out);
	else
		fprintf(out, "\"metric-value\" : %f, ", figure ? figure->number : 0);
	json_name(out, "metric-unit", figure ? figure->unit : "", "}\n");
}

static void json_line(const struct perf_layout *layout, const struct perf_line *line)
{
	FILE *out = layout->out;

	json_start(layout, line);
	if (perf_line_has_number(line))
		fprintf(out, "\"counter-value\" : \"%Lf\", ", line->amount);
	else
		json_name(out, "counter-value", perf_line_unknown(line), ", ");
	json_name(out, "unit", line->unit, ", ");
	json_name(out, "event", line->event, ", ");
	if (line->cgroup)
		json_name(out, "cgroup", line->cgroup, ", ");
	if (layout->has_spread)
		fprintf(out, "\"variance\" : %.2f, ", line->spread_percent);
	fprintf(out, "\"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : %.2f, ",
		line->count.counted_ns, perf_line_percent(line));
	json_figure(out, line->figures.len ? line->figures.items : NULL);
	for (size_t i = 1; i < line->figures.len; i++) {
		json_start(layout, line);
		json_figure(out, &line->figures.items[i]);
	}
}

/* The table is for people, but scripts cut it by column too, so every width is perf's. */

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

static void perf_table_line(const struct perf_layout *layout, const struct perf_line *line)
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

/* Returns enough decimals to show three digits of the error. */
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

void perf_print_line(const struct perf_layout *layout, const struct perf_line *line)
{
	if (layout->form == FORM_CSV)
		csv_line(layout, line);
	else if (layout->form == FORM_JSON)
		json_line(layout, line);
	else
		perf_table_line(layout, line);
}
