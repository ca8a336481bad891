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

static void format_scaled(char *text, size_t size, double number, double step, const char *prefixes)
{
	for (number /= step; fabs(number) >= 999.5 && prefixes[1]; prefixes++)
		number /= step;
	if (fabs(number) >= 999.5)
		snprintf(text, size, "%.0e", number * pow(step, 6));
	else
		snprintf(text, size, "%.*f%c", three_figures(number), number, *prefixes);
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
	/* Most cells are the zeros of sleeping tasks, so those skip printf, which is slow. */
	if (number == 0 && decimals < MIN(width - 1, 7)) {
		text_copy(text, decimals > 0 ? (size_t)decimals + 3 : 2, "0.000000");
		return;
	}
	if (decimals < 0 && number != 0 && fabs(number) < 0.01) {
		snprintf(text, size, fabs(number) < 1e-4 ? "%.0e" : "%.4f", number);
		return;
	}
	if (decimals < 0)
		decimals = number == rint(number) ? 0 : three_figures(number);
	for (; decimals >= 0; decimals--)
		if (snprintf(text, size, "%.*f", decimals, number) <= width)
			return;
	if (fabs(number) >= 1000)
		format_scaled(text, size, number, 1000, "kMGTPE");
}

/* As in top, a time that is too wide loses its hundredths, then its seconds, then its minutes. */
static void format_total_time(char *text, size_t size, double seconds, int width)
{
	uint64_t hundredths = (uint64_t)llrint(seconds * 100), minutes = hundredths / 6000;
	unsigned second = (unsigned)(hundredths / 100 % 60);

	if (snprintf(text, size, "%" PRIu64 ":%02u.%02u", minutes, second,
		     (unsigned)(hundredths % 100)) > width &&
	    snprintf(text, size, "%" PRIu64 ":%02u", minutes, second) > width &&
	    snprintf(text, size, "%" PRIu64 "h%02um", minutes / 60, (unsigned)(minutes % 60)) >
		    width)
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
		   (snprintf(cell.number, sizeof(cell.number), "%s%" PRIu64,
			     status_mark(cell.status), datum.whole) > width &&
		    column_is_measured(column))) {
		/* A long title leaves room for more digits of a metric than anyone can read. */
		if (column.kind == REF_METRIC && width < UNLIMITED_WIDTH &&
		    fabs(datum.value.number) >= 1e7)
			width = MIN(width, 7);
		cell = cell_of_value(datum.value, column_decimals(frame->plan, column), width);
	}
	cell.alert = figures_alert(row->figures, column);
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
