#include <math.h>
#include <sys/param.h>

#include "compare/report.h"
#include "output/prose.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"

#define SPREAD_BINS 48
#define FAR_OUT 3 /* Tukey's fence, in distances between the quartiles */
#define MOST_FUNCTIONS 20

struct quantity {
	char text[CELL_SIZE + 32];
};

/* Gives four figures at the size of `like`, so that the numbers of one line share their unit. */
static struct quantity quantity_of(double number, double like, const char *unit, bool with_sign)
{
	static const char *const times[] = { " us", " ms", " s", NULL };
	static const char *const sizes[] = { " B", " KiB", " MiB", " GiB", " TiB", NULL };
	static const char *const counts[] = { "", " k", " M", " G", " T", NULL };
	bool is_time = !strcmp(unit, "s"), is_size = !strcmp(unit, "bytes");
	const char *const *name = is_time ? times : is_size ? sizes : counts;
	double scale = is_time ? 1e-6 : 1;
	struct quantity quantity;

	for (; fabs(like) / scale >= (name == counts ? 1e5 : 1000) && name[1]; name++)
		scale *= is_size ? 1024 : 1000;
	double size = fabs(like) / scale;
	int decimals = !(size > 0) || size >= 1000     ? 0
		       : size >= 100 || name == counts ? 1
		       : size >= 10                    ? 2
						       : 3;

	snprintf(quantity.text, sizeof(quantity.text), with_sign ? "%+.*f%s" : "%.*f%s", decimals,
		 number / scale, *name);
	if (!is_time && !is_size && strcmp(unit, "count") != 0)
		text_append(quantity.text, sizeof(quantity.text), " %s", unit);
	return quantity;
}

/* A large change in time reads better as "3 times faster" than as "66.7% faster". */
static bool is_told_in_times(const struct compare_result *result,
			     const struct paired_change *change)
{
	return result->metric == MEASURE_WALL_TIME &&
	       ((change->verdict == CHANGE_HIGHER && change->ratio >= 2) ||
		(change->verdict == CHANGE_LOWER && change->ratio <= 0.5));
}

static void print_interval(const struct prose *prose, const struct compare_result *result,
			   const struct paired_change *change)
{
	bool higher = change->verdict == CHANGE_HIGHER;

	if (is_told_in_times(result, change))
		prose_text(prose, " (95%% interval: %.2f to %.2f times)",
			   higher ? change->low : 1 / change->high,
			   higher ? change->high : 1 / change->low);
	else if (!isnan(change->low))
		prose_text(prose, " (95%% interval: %+.1f%% to %+.1f%%)", 100 * (change->low - 1),
			   100 * (change->high - 1));
}

static void print_difference(const struct prose *prose, const struct compare_result *result,
			     const struct paired_change *change)
{
	bool higher = change->verdict == CHANGE_HIGHER;
	const char *name = result->measures.items[result->metric].name;
	double percent = 100 * fabs(change->ratio - 1);

	if (is_told_in_times(result, change))
		prose_text(prose, " is %.2f times %s than ", fmax(change->ratio, 1 / change->ratio),
			   higher ? "slower" : "faster");
	else if (result->metric == MEASURE_WALL_TIME)
		prose_text(prose, " is %.1f%% %s than ", percent, higher ? "slower" : "faster");
	else if (isnan(percent))
		prose_text(prose, " is higher in %s than ", name);
	else
		prose_text(prose, " is %.1f%% %s in %s than ", percent, higher ? "higher" : "lower",
			   name);
}

static void print_sentence(const struct prose *prose, const struct compare_result *result,
			   const struct side *side)
{
	const struct paired_change *change = &side->series[result->metric].change;
	const char *name = result->measures.items[result->metric].name;

	if (change->verdict == CHANGE_UNKNOWN)
		prose_text(prose, "It is not known whether ");
	prose_name(prose, side->text);
	if (change->verdict == CHANGE_UNKNOWN)
		prose_text(prose, " differs in %s from ", name);
	else if (change->verdict == CHANGE_SAME)
		prose_text(prose, " has the same %s, within %g%%, as ", name,
			   100 * result->options->margin);
	else
		print_difference(prose, result, change);
	prose_name(prose, result->sides[0].text);
	print_interval(prose, result, change);
	if (change->rounds_needed > MOST_ROUNDS)
		prose_text(prose, "; even %d rounds would not settle it, so try a wider --margin",
			   MOST_ROUNDS);
	else if (change->rounds_needed)
		prose_text(prose, "; about %zu rounds would settle it", change->rounds_needed);
	else if (change->verdict == CHANGE_UNKNOWN)
		prose_text(prose, result->rounds < 2 ? "; an interval needs at least 2 rounds"
						     : "; it could not be measured in full");
	fputs(prose->markdown ? ".\n\n" : ".\n", prose->out);
}

static void print_commands(const struct prose *prose, const struct compare_result *result)
{
	fputs(prose->markdown ? "" : "\n", prose->out);
	for (size_t i = 0; i < result->side_count; i++) {
		fprintf(prose->out, prose->markdown ? "- %c: " : "  %c: ",
			side_letter(result, &result->sides[i]));
		prose_name(prose, result->sides[i].text);
		fputc('\n', prose->out);
	}
}

static void add_blank(struct text_table *table)
{
	text_table_add(table, "%s", "");
}

static void add_mean(struct text_table *table, const struct run_series *series, double like,
		     const char *unit)
{
	text_table_add(table, "%s%s", status_mark(series->status),
		       isnan(series->mean) ? ""
					   : quantity_of(series->mean, like, unit, false).text);
}

static void add_measure(struct text_table *table, const struct compare_result *result,
			const struct side *side, size_t index)
{
	const struct compared_measure *measure = &result->measures.items[index];
	const struct run_series *before = &result->sides[0].series[index];
	const struct run_series *after = &side->series[index];
	const struct paired_change *change = &after->change;
	double like = fmax(before->mean, after->mean);

	/* Events that nobody asked for are left out where the machine has none. */
	if (index >= BASIC_MEASURES && !result->options->events_chosen &&
	    before->status == PTOP_NOT_SUPPORTED)
		return;
	if ((index == MEASURE_USER_TIME || index == MEASURE_SYSTEM_TIME) && index != result->metric)
		return;
	text_table_add(table, "%s%s", measure->name,
		       strchr(measure->name, ':') ? "" : mode_suffix(measure->mode));
	add_mean(table, before, like, measure->unit);
	add_mean(table, after, like, measure->unit);
	if (isnan(change->ratio))
		add_blank(table);
	else
		text_table_add(table, "%.3f", change->ratio);
	if (isnan(change->low))
		add_blank(table);
	else
		text_table_add(table, "%.3f to %.3f", change->low, change->high);
	text_table_add(table, "%s",
		       change->verdict ? change_verdict_name(change->verdict) : "not known");
}

static void print_measures(const struct prose *prose, const struct compare_result *result,
			   const struct side *side)
{
	struct text_table table = { .columns = "lrrrrl" };

	text_table_add(&table, "mean of a run");
	text_table_add(&table, "A");
	text_table_add(&table, "%c", side_letter(result, side));
	text_table_add(&table, "%c/A", side_letter(result, side));
	text_table_add(&table, "95%% interval");
	text_table_add(&table, "verdict");
	for (size_t i = 0; i < result->measures.len; i++)
		add_measure(&table, result, side, i);
	prose_table(prose, &table);
}

static void add_amount(struct text_table *table, struct amount amount, double like)
{
	text_table_add(table, "%s", quantity_of(amount.seconds, like, "s", true).text);
	if (isnan(amount.error))
		add_blank(table);
	else
		text_table_add(table, "%s to %s",
			       quantity_of(amount.seconds - amount.error, like, "s", true).text,
			       quantity_of(amount.seconds + amount.error, like, "s", true).text);
}

static void print_causes(const struct prose *prose, const struct compare_result *result,
			 const struct side *side)
{
	double before = result->sides[0].series[MEASURE_WALL_TIME].mean;
	double after = side->series[MEASURE_WALL_TIME].mean, like = fmax(before, after);
	struct text_table table = { .columns = "lrrl" };

	text_table_add(&table, "%s of wall_time comes from",
		       quantity_of(after - before, like, "s", true).text);
	text_table_add(&table, "change");
	text_table_add(&table, "95%% interval");
	add_blank(&table);
	vec_each(cause, &side->causes) {
		text_table_add(&table, "%s", cause->title);
		add_amount(&table, cause->change, like);
		/* One round has no interval, and then the noise is not known. */
		if (fabs(cause->change.seconds) <= cause->change.error)
			text_table_add(&table, "within noise");
		else
			add_blank(&table);
	}
	prose_table(prose, &table);
}

static void print_functions(const struct prose *prose, const struct compare_result *result,
			    const struct side *side)
{
	struct text_table table = { .columns = "rrrrn" };
	size_t shown = MIN(side->functions.len, MOST_FUNCTIONS);
	double like = 0;

	if (!shown) {
		fprintf(prose->out, "\nNo function of %c changed by more than sampling noise.\n",
			side_letter(result, side));
		return;
	}
	vec_each(function, &side->functions)
		like = fmax(like, fmax(function->before, function->after));
	text_table_add(&table, "A");
	text_table_add(&table, "%c", side_letter(result, side));
	text_table_add(&table, "change");
	text_table_add(&table, "95%% interval");
	text_table_add(&table, "function, by its own CPU time");
	for (size_t i = 0; i < shown; i++) {
		const struct function_change *function = &side->functions.items[i];

		text_table_add(&table, "%s", quantity_of(function->before, like, "s", false).text);
		text_table_add(&table, "%s", quantity_of(function->after, like, "s", false).text);
		add_amount(&table, function->change, like);
		text_table_add(&table, "%s", function->symbol);
	}
	prose_table(prose, &table);
	if (shown < side->functions.len)
		fprintf(prose->out, "\n%zu more changed by less; --format json has them all.\n",
			side->functions.len - shown);
}

/* One slow run would squeeze the others into a bin, so the axis ends at the highest fence. */
static double end_of_axis(const struct run_series *series, size_t rounds)
{
	double *sorted = xcalloc(rounds, sizeof(*sorted));
	size_t count = 0;

	for (size_t i = 0; i < rounds; i++)
		if (!isnan(series->values[i]))
			sorted[count++] = series->values[i];
	numbers_sort(sorted, count);
	double lower = sorted_quantile(sorted, count, 0.25);
	double upper = sorted_quantile(sorted, count, 0.75);

	free(sorted);
	return upper > lower ? fmin(series->max, upper + FAR_OUT * (upper - lower)) : series->max;
}

static void print_histogram(const struct prose *prose, const struct run_series *series,
			    size_t rounds, double from, double to)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const plain[] = { " ", ".", ".", ":", ":", "=", "=", "#", "#" };
	const char *const *levels = prose->markdown || utf8_locale() ? blocks : plain;
	size_t bins[SPREAD_BINS] = { 0 }, tallest = 1;

	for (size_t i = 0; i < rounds; i++) {
		if (isnan(series->values[i]))
			continue;
		double place = (series->values[i] - from) / (to - from) * SPREAD_BINS;
		size_t height = ++bins[(size_t)fmin(place, SPREAD_BINS - 1)];

		tallest = MAX(tallest, height);
	}
	for (size_t i = 0; i < SPREAD_BINS; i++)
		fputs(levels[(bins[i] * (ARRAY_LEN(blocks) - 1) + tallest - 1) / tallest],
		      prose->out);
}

static void print_spread(const struct prose *prose, const struct compare_result *result)
{
	const struct compared_measure *measure = &result->measures.items[result->metric];
	double from = (double)INFINITY, to = 0, highest = 0;

	for (size_t i = 0; i < result->side_count; i++) {
		const struct run_series *series = &result->sides[i].series[result->metric];

		if (isnan(series->mean))
			return;
		from = fmin(from, series->min);
		to = fmax(to, end_of_axis(series, result->rounds));
		highest = fmax(highest, series->max);
	}
	if (to <= from)
		return;
	fputs(prose->markdown ? "\nThe spread of " : "\n  The spread of ", prose->out);
	prose_text(prose, "%s over the runs:", measure->name);
	fputs(prose->markdown ? "\n\n```\n" : "\n", prose->out);
	for (size_t i = 0; i < result->side_count; i++) {
		const struct run_series *series = &result->sides[i].series[result->metric];

		fprintf(prose->out, "  %c |", side_letter(result, &result->sides[i]));
		print_histogram(prose, series, result->rounds, from, to);
		fprintf(prose->out, series->outliers ? "| %zu outlier%s\n" : "|\n",
			series->outliers, series->outliers == 1 ? "" : "s");
	}
	fprintf(prose->out, "     %-*s%*s%s\n%s", SPREAD_BINS / 2,
		quantity_of(from, to, measure->unit, false).text, SPREAD_BINS / 2,
		quantity_of(to, to, measure->unit, false).text, highest > to ? " or more" : "",
		prose->markdown ? "```\n" : "");
}

static bool any_side_has(const struct compare_result *result, size_t from, size_t to,
			 enum ptop_status status)
{
	for (size_t i = 0; i < result->side_count; i++)
		for (size_t measure = from; measure <= to; measure++)
			if (result->sides[i].series[measure].status == status)
				return true;
	return false;
}

static void print_note(const struct prose *prose, const char *title, const char *text)
{
	fputs(prose->markdown ? "\n" : "", prose->out);
	prose_text(prose, "%s%s", title, text);
	fputc('\n', prose->out);
}

static void print_notes(const struct prose *prose, const struct compare_result *result)
{
	size_t last = result->measures.len - 1;

	fprintf(prose->out, "\n%s%zu round%s in random order (--seed %ld).\n",
		result->interrupted ? "Interrupted after " : "", result->rounds,
		result->rounds == 1 ? "" : "s", result->options->seed);
	if (any_side_has(result, 0, last, PTOP_SCALED))
		print_note(prose, "~ ", "is an estimate, from the time in which it had a counter.");
	if (any_side_has(result, 0, last, PTOP_PARTIAL))
		print_note(prose, "* ",
			   "is a lower bound: it leaves out some threads, processes or time.");
	if (any_side_has(result, MEASURE_MAX_RSS, MEASURE_MAX_RSS, PTOP_UNMONITORED))
		print_note(prose, "? ",
			   "is a peak too small to tell from the memory that starts the command.");
	if (any_side_has(result, BASIC_MEASURES, last, PTOP_DENIED) ||
	    any_side_has(result, BASIC_MEASURES, last, PTOP_UNRELIABLE))
		print_note(prose, "", "Some counters do not count here; ptop doctor says why.");
	vec_each(warning, &result->warnings)
		print_note(prose, "Warning: ", warning->message.text);
}

void compare_print_text(const struct compare_result *result, FILE *out)
{
	const struct prose prose = { out, result->options->format == COMPARE_MARKDOWN };

	for (size_t i = 1; i < result->side_count; i++)
		print_sentence(&prose, result, &result->sides[i]);
	print_commands(&prose, result);
	for (size_t i = 1; i < result->side_count; i++) {
		const struct side *side = &result->sides[i];

		print_measures(&prose, result, side);
		if (side->causes.len)
			print_causes(&prose, result, side);
		if (result->function_rounds)
			print_functions(&prose, result, side);
	}
	print_spread(&prose, result);
	print_notes(&prose, result);
}
