#include "view/cell.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "util/text.h"
#include "view/budget.h"

static const struct {
	const char *mark;
	const char *meaning;
} statuses[STATUS_COUNT] = {
	[PTOP_IDLE] = { "", "did not run: a true zero" },
	[PTOP_EXACT] = { "", "counted all the time" },
	[PTOP_SCALED] = { "~", "estimated from part of the time" },
	[PTOP_PARTIAL] = { "*", "some threads or time went unwatched" },
	[PTOP_UNDEFINED] = { "-", "nothing to divide by" },
	[PTOP_NOT_COUNTED] = { "missed", "ran, and never got a counter" },
	[PTOP_UNMONITORED] = { "?", "too brief, not attached yet, or no descriptor to spare" },
	[PTOP_UNRELIABLE] = { "unsure", "the counter opens, but has not shown that it counts" },
	[PTOP_DENIED] = { "denied", "no permission to count it" },
	[PTOP_NOT_SUPPORTED] = { "n/a", "no such counter here" },
};

const char *status_mark(enum ptop_status status)
{
	return statuses[status].mark;
}

const char *status_meaning(enum ptop_status status)
{
	return statuses[status].meaning;
}

const char *alert_mark(enum alert alert)
{
	return alert == ALERT_BAD ? "!!" : alert == ALERT_WARN ? "!" : "";
}

const char *mode_suffix(enum event_mode mode)
{
	return mode == MODE_USER ? ":u" : mode == MODE_KERNEL ? ":k" : "";
}

static int three_figures(double number)
{
	return fabs(number) < 9.995 ? 2 : fabs(number) < 99.95 ? 1 : 0;
}

/* Writes at least `least` digits, with zeros in front, and returns their end. */
static char *put_digits(char *text, uint64_t number, int least)
{
	int count = 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		count++;
	char *end = text + MAX(count, least);

	for (char *at = end; at > text; number /= 10)
		*--at = (char)('0' + number % 10);
	*end = '\0';
	return end;
}

/*
 * Gives what "%.*f" does. A screen has hundreds of numbers, so printf, which is slow, gets only
 * those that are large, negative, or so near a half that the product could round otherwise.
 */
static int format_fixed(char *text, size_t size, double number, int decimals)
{
	static const uint64_t units[] = { 1, 10, 100, 1000 };
	bool is_plain = (size_t)decimals < ARRAY_LEN(units) && !signbit(number) && number < 1e6;
	double scaled = is_plain ? number * (double)units[decimals] : 0;
	uint64_t below = (uint64_t)scaled;
	double fraction = scaled - (double)below;

	if (!is_plain || fabs(fraction - 0.5) < 1e-6 || size < sizeof("1000000.000"))
		return snprintf(text, size, "%.*f", decimals, number);
	uint64_t rounded = below + (fraction > 0.5);
	char *end = put_digits(text, rounded / units[decimals], 1);

	if (decimals) {
		*end++ = '.';
		end = put_digits(end, rounded % units[decimals], decimals);
	}
	return (int)(end - text);
}

static void format_scaled(char *text, size_t size, double number, double step, const char *prefixes)
{
	for (number /= step; fabs(number) >= 999.5 && prefixes[1]; prefixes++)
		number /= step;
	if (fabs(number) >= 999.5)
		snprintf(text, size, "%.0e", number * pow(step, 6));
	else
		text_copy(text + format_fixed(text, size, number, three_figures(number)), 2,
			  prefixes);
}

void format_bytes(char text[CELL_SIZE], double size)
{
	if (size > 0)
		format_scaled(text, CELL_SIZE, size, 1024, "KMGTPE");
	else
		text_copy(text, CELL_SIZE, "0");
}

static void format_number(char *text, size_t size, double number, int decimals, int width)
{
	number += 0.0; /* This turns -0 to 0. */
	if (decimals < 0 && number != 0 && fabs(number) < 0.01) {
		snprintf(text, size, fabs(number) < 1e-4 ? "%.0e" : "%.4f", number);
		return;
	}
	if (decimals < 0)
		decimals = number == rint(number) ? 0 : three_figures(number);
	for (; decimals >= 0; decimals--)
		if (format_fixed(text, size, number, decimals) <= width)
			return;
	if (fabs(number) >= 1000)
		format_scaled(text, size, number, 1000, "kMGTPE");
}

/* As in top, a time that is too wide loses its hundredths, then its seconds, then its minutes. */
static void format_total_time(char *text, size_t size, double seconds, int width)
{
	uint64_t hundredths = (uint64_t)llrint(seconds * 100), minutes = hundredths / 6000;
	char *end = put_digits(stpcpy(put_digits(text, minutes, 1), ":"), hundredths / 100 % 60, 2);

	if (end - text + (int)strlen(".00") <= width)
		put_digits(stpcpy(end, "."), hundredths % 100, 2);
	else if (end - text > width && snprintf(text, size, "%" PRIu64 "h%02um", minutes / 60,
						(unsigned)(minutes % 60)) > width)
		snprintf(text, size, "%" PRIu64 "d", minutes / 60 / 24);
}

struct cell cell_of_value(struct value value, int decimals, int width)
{
	struct cell cell = { .status = value.status };
	int used = (int)(stpcpy(cell.number, status_mark(value.status)) - cell.number);

	if (value_known(value))
		format_number(cell.number + used, sizeof(cell.number) - (size_t)used, value.number,
			      decimals, width - used);
	return cell;
}

struct cell cell_of_bytes(struct value value)
{
	struct cell cell = cell_of_value(value, 0, UNLIMITED_WIDTH);
	size_t mark = strlen(status_mark(value.status));

	if (value_known(value) && value.number > 0)
		format_scaled(cell.number + mark, sizeof(cell.number) - mark, value.number, 1024,
			      "KMGTPE");
	return cell;
}

int column_decimals(const struct plan *plan, struct ref column)
{
	if (ref_equal(column, field_ref(FIELD_MEMORY_SHARE)))
		return 1;
	return column.kind == REF_METRIC  ? plan->metrics.items[column.index].decimals
	       : column.kind == REF_INPUT ? 2
					  : -1;
}

bool column_has_alerts(const struct plan *plan, struct ref column)
{
	return column.kind == REF_METRIC && (plan->metrics.items[column.index].warn.comparison ||
					     plan->metrics.items[column.index].bad.comparison);
}

static bool is_absent_quota(const struct plan *plan, const struct row *row, struct ref column)
{
	return column.kind == REF_METRIC &&
	       row->figures->measures[INPUT_QUOTA_TIME].count.status == PTOP_UNDEFINED &&
	       refs_hold(&plan->metrics.items[column.index].value.operands[SCOPE_TASK],
			 (struct ref){ REF_INPUT, INPUT_QUOTA_TIME });
}

struct cell cell_of(const struct frame *frame, const struct row *row, struct ref column, int width)
{
	struct datum datum = datum_of(frame, row, column);
	struct cell cell = { .text = datum.text, .status = datum.value.status };

	if (column_is_budget(column)) {
		struct budget budget = budget_of(frame, row);

		budget_write_bar(cell.number, &budget, fields[FIELD_BUDGET].width);
		return cell;
	}
	if (cell.status == PTOP_UNDEFINED && is_absent_quota(frame->plan, row, column))
		return (struct cell){ .text = "none", .status = PTOP_IDLE };
	if (datum.type == DATUM_NONE || datum.type == DATUM_TEXT)
		return (struct cell){ .text = datum.text, .status = PTOP_EXACT };
	if (ref_equal(column, field_ref(FIELD_RSS)) && datum.whole) {
		format_scaled(cell.number, sizeof(cell.number), datum.value.number, 1024, "KMGTPE");
	} else if (ref_equal(column, field_ref(FIELD_TOTAL_TIME)) && value_known(datum.value)) {
		format_total_time(cell.number, sizeof(cell.number), datum.value.number, width);
	} else if (ref_equal(column, field_ref(FIELD_COVERAGE)) && value_known(datum.value)) {
		/* Coverage is rounded down, so that 100% means all of the time. */
		snprintf(cell.number, sizeof(cell.number), "%.0f%%", floor(datum.value.number));
	} else if (datum.type == DATUM_REAL || !value_known(datum.value) ||
		   (put_digits(stpcpy(cell.number, status_mark(cell.status)), datum.whole, 1) >
			    cell.number + MIN(width, CELL_SIZE) &&
		    column_is_measured(column))) {
		/* A long title leaves room for more digits of a metric than anyone can read. */
		if (column.kind == REF_METRIC && width < UNLIMITED_WIDTH &&
		    fabs(datum.value.number) >= 1e7)
			width = MIN(width, 7);
		cell = cell_of_value(datum.value, column_decimals(frame->plan, column), width);
	}
	cell.alert = figures_alert(row->figures, frame->plan, column);
	return cell;
}

void format_grouped(char text[CELL_SIZE], uint64_t number)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, number);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*text++ = ',';
		*text++ = digits[i];
	}
	*text = '\0';
}
