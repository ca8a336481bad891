/* CSV and JSON. Unlike perf's, their names are escaped and their numbers ignore the locale. */
#include "output/perf_stat.h"

#include <inttypes.h>
#include <math.h>

#include "output/escape.h"

#define STAMP_WIDTH 16
#define FIELDS_BEFORE_FURTHER_FIGURE 3

/* As in perf, a target that never ran has no number either. */
bool perf_line_has_number(const struct perf_line *line)
{
	return line->count.status != PTOP_IDLE && status_has_number(line->count.status);
}

const char *perf_line_unknown(const struct perf_line *line)
{
	return line->count.status == PTOP_NOT_SUPPORTED ? "<not supported>" : "<not counted>";
}

double perf_line_percent(const struct perf_line *line)
{
	enum ptop_status status = line->count.status;

	if (status <= PTOP_EXACT || status == PTOP_NOT_SUPPORTED)
		return 100;
	/* It is the only mark of an estimate, so it must not round to 100. */
	return fmin(100 * count_coverage(&line->count), 99.99);
}

int perf_figure_decimals(const struct perf_figure *figure)
{
	if (figure->style == STYLE_METRIC)
		return figure->decimals;
	return figure->style == STYLE_RATE || figure->style == STYLE_FINE_PERCENT ? 3 : 2;
}

static void csv_field(const struct perf_layout *layout, const char *name)
{
	escape_csv(layout->out, name, layout->separator);
	fputs(layout->separator, layout->out);
}

/* Gives the number of fields that name the row. */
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

void perf_print_line(const struct perf_layout *layout, const struct perf_line *line)
{
	if (layout->form == FORM_CSV)
		csv_line(layout, line);
	else if (layout->form == FORM_JSON)
		json_line(layout, line);
	else
		perf_table_line(layout, line);
}
