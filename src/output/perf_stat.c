#include "output/perf_stat.h"

#include <inttypes.h>
#include <math.h>

#include "output/escape.h"
#include "util/clock.h"
#include "util/utf8.h"

#define STAMP_WIDTH 16
#define AMOUNT_WIDTH 18
#define EVENT_WIDTH 32
#define UNKNOWN_EVENT_WIDTH 25
#define FIGURE_WIDTH 35
#define FURTHER_FIGURE_INDENT 49
#define THREAD_NAME_WIDTH 16
#define FIELDS_BEFORE_FURTHER_FIGURE 3
#define COLUMN_WIDTH 20
#define LONGEST_BAR 200

/* What names a row: in JSON, in a heading of CSV, and in a heading of the table. */
static const struct {
	const char *key, *csv_title, *title;
	int width; /* of the name in the table, with its number of CPUs */
	bool has_cpus;
} row_kinds[] = {
	[SPLIT_NONE] = { NULL, NULL, "", 0, false },
	[SPLIT_CPU] = { "cpu", "cpu", " CPU    ", 11, false },
	[SPLIT_CORE] = { "core", "core", " core            cpus", 21, true },
	[SPLIT_DIE] = { "die", "die", " die          cpus", 18, true },
	[SPLIT_SOCKET] = { "socket", "socket", " socket cpus", 12, true },
	[SPLIT_NODE] = { "node", "node", " node   cpus", 12, true },
	[SPLIT_THREAD] = { "thread", "comm-pid", "             comm-pid", 26, false },
};

static const struct {
	int width;
	const char *suffix;
} styles[] = {
	[STYLE_RATE] = { 8, "" },           [STYLE_RATIO] = { 7, " " },
	[STYLE_PERCENT] = { 7, "%" },       [STYLE_METRIC] = { 8, "" },
	[STYLE_FINE_PERCENT] = { 8, " %" }, [STYLE_WHOLE] = { 8, "" },
};

/* A line may stand for a whole core although the others are for CPUs. */
static bool is_core_among_cpus(const struct perf_layout *layout, const struct perf_line *line)
{
	return layout->split == SPLIT_CPU && !layout->of_ports && line->label[0] == 'S';
}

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
	if (figure->style == STYLE_WHOLE)
		return 0;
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
	if (!row_kinds[layout->split].has_cpus)
		return 1;
	fprintf(layout->out, "%u%s", line->cpus, layout->separator);
	return 2;
}

static void csv_figure(const struct perf_layout *layout, const struct perf_figure *figure)
{
	fputs(layout->separator, layout->out);
	if (figure && figure->known)
		fprintf(layout->out, "%.*f", perf_figure_decimals(figure), figure->number);
	fputs(layout->separator, layout->out);
	escape_csv(layout->out, figure ? figure->unit : "", layout->separator);
	fputc('\n', layout->out);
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
	if (layout->of_ports || is_core_among_cpus(layout, line))
		json_name(out, layout->of_ports ? "port" : "core", line->label, ", ");
	else if (layout->split != SPLIT_NONE)
		json_name(out, row_kinds[layout->split].key,
			  line->label + (layout->split == SPLIT_CPU ? strlen("CPU") : 0), ", ");
	if (row_kinds[layout->split].has_cpus)
		fprintf(out, "\"aggregate-number\" : %u, ", line->cpus);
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
	} else if (layout->of_ports) {
		fprintf(out, "%s ", line->label);
	} else if (layout->split == SPLIT_CPU && !is_core_among_cpus(layout, line)) {
		fprintf(out, "%-10s ", line->label);
	} else if (layout->split == SPLIT_SOCKET || layout->split == SPLIT_NODE) {
		fprintf(out, "%-6s %4u ", line->label, line->cpus);
	} else if (layout->split != SPLIT_NONE) {
		/* Only the last part of the label is padded. */
		const char *last = strrchr(line->label, '-') + 1;

		fprintf(out, "%.*s%-*s ", (int)(last - line->label), line->label,
			layout->split == SPLIT_CPU ? 4 : 9, last);
		if (row_kinds[layout->split].has_cpus)
			fprintf(out, "%4u ", line->cpus);
	}
}

static void put_figure(FILE *out, const struct perf_figure *figure)
{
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
	int indent = layout->split == SPLIT_CPU ? 3 : layout->split == SPLIT_THREAD ? 5 : 0;

	fprintf(layout->out, "#           time%s %*s unit events\n", row_kinds[layout->split].title,
		indent + AMOUNT_WIDTH, "counts");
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

/* As in perf, a run's bar has a mark for every 5% by which the mean differs from it. */
static void put_runs(FILE *out, const struct perf_footer *footer, int decimals)
{
	int indent = AMOUNT_WIDTH - snprintf(NULL, 0, "%.*f", decimals, footer->elapsed);

	fprintf(out, "%*s# Table of individual measurements:\n", indent, "");
	for (uint64_t i = 0; i < footer->runs; i++) {
		double run = ns_to_seconds(footer->run_times[i]),
		       difference = run - footer->elapsed;

		fprintf(out, "%*.*f (%+.*f) #", AMOUNT_WIDTH, decimals, run, decimals, difference);
		for (int marks = (int)fmin(20 * fabs(difference) / run, LONGEST_BAR); marks;
		     marks--)
			fputc('#', out);
		fputc('\n', out);
	}
	fprintf(out, "\n%*s# Final result:\n", indent, "");
}

void perf_table_footer(const struct perf_layout *layout, const struct perf_footer *footer)
{
	FILE *out = layout->out;

	if (!footer->follows_title)
		fputc('\n', out);
	if (footer->runs > 1) {
		int decimals = decimals_for_error(footer->elapsed_error);

		if (footer->run_times)
			put_runs(out, footer, decimals);
		fprintf(out, "%*.*f +- %.*f seconds time elapsed", AMOUNT_WIDTH, decimals,
			footer->elapsed, decimals, footer->elapsed_error);
		put_spread(out, 100 * footer->elapsed_error / footer->elapsed);
	} else {
		fprintf(out, "%*.9f seconds time elapsed", AMOUNT_WIDTH, footer->elapsed);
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

/* A line of figures has no counts, so its own end marks the least covered of them. */
static double figures_percent(const struct perf_line *line)
{
	double percent = 100;

	vec_each(figure, &line->figures)
		if (figure->known && figure->uncounted > 0)
			percent = fmin(percent, fmin(100 * (1 - figure->uncounted), 99.99));
	return percent;
}

static void csv_figures(const struct perf_layout *layout, const struct perf_line *line)
{
	csv_start(layout, line);
	if (line->cgroup)
		csv_field(layout, line->cgroup);
	vec_each(figure, &line->figures) {
		if (figure->known)
			fprintf(layout->out, "%.*f", perf_figure_decimals(figure), figure->number);
		fputs(layout->separator, layout->out);
	}
	if (figures_percent(line) < 100)
		fprintf(layout->out, "%.2f", figures_percent(line));
}

/* perf 6.1 prints no valid JSON here, so this is the form of later versions. */
static void json_figures(const struct perf_layout *layout, const struct perf_line *line)
{
	FILE *out = layout->out;

	json_start(layout, line);
	if (line->cgroup)
		json_name(out, "cgroup", line->cgroup, ", ");
	vec_each(figure, &line->figures) {
		escape_json(out, figure->title);
		if (figure->known)
			fprintf(out, " : \"%.*f\", ", perf_figure_decimals(figure), figure->number);
		else
			fputs(" : null, ", out);
	}
	fprintf(out, "\"pcnt-running\" : %.2f}", figures_percent(line));
}

static int column_width(const struct perf_figure *figure)
{
	int width = display_width(figure->title);

	return width > COLUMN_WIDTH ? width + 1 : COLUMN_WIDTH;
}

static void table_figures(const struct perf_layout *layout, const struct perf_line *line)
{
	FILE *out = layout->out;

	put_start(layout, line);
	vec_each(figure, &line->figures) {
		const char *suffix = styles[figure->style].suffix;

		if (figure->known)
			fprintf(out, "%*.*f%s ", column_width(figure) - (int)strlen(suffix),
				perf_figure_decimals(figure), figure->number, suffix);
		else
			pad(out, column_width(figure) + 1);
	}
	if (line->cgroup)
		display_print(out, line->cgroup);
	if (figures_percent(line) < 100)
		fprintf(out, "  (%.2f%%)", figures_percent(line));
}

void perf_print_figures(const struct perf_layout *layout, const struct perf_line *line)
{
	if (layout->form == FORM_CSV)
		csv_figures(layout, line);
	else if (layout->form == FORM_JSON)
		json_figures(layout, line);
	else
		table_figures(layout, line);
	fputc('\n', layout->out);
}

static void csv_titles(const struct perf_layout *layout, const struct perf_line *line)
{
	if (layout->stamp)
		csv_field(layout, " time");
	if (layout->split != SPLIT_NONE)
		csv_field(layout, layout->of_ports ? "port" : row_kinds[layout->split].csv_title);
	if (row_kinds[layout->split].has_cpus)
		csv_field(layout, "cpus");
	if (line->cgroup)
		csv_field(layout, "cgroup");
	vec_each(figure, &line->figures)
		csv_field(layout, figure->title);
}

static void table_titles(const struct perf_layout *layout, const struct perf_line *line)
{
	FILE *out = layout->out;

	if (layout->of_ports)
		fputs(layout->stamp ? "#           time    port " : "   port ", out);
	else if (layout->stamp)
		fprintf(out, "#           time%s ", row_kinds[layout->split].title);
	else
		pad(out, row_kinds[layout->split].width);
	vec_each(figure, &line->figures) {
		pad(out, column_width(figure) - display_width(figure->title));
		display_print(out, figure->title);
		fputc(' ', out);
	}
}

void perf_print_titles(const struct perf_layout *layout, const struct perf_line *line)
{
	if (layout->form == FORM_JSON)
		return;
	(layout->form == FORM_CSV ? csv_titles : table_titles)(layout, line);
	fputc('\n', layout->out);
}
