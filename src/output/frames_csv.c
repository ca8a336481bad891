/* Prints frames as CSV, following RFC 4180. */
#include <inttypes.h>

#include "output/escape.h"
#include "output/frames.h"
#include "output/json.h"
#include "view/budget.h"

static void put_datum(FILE *out, const struct datum *datum)
{
	char number[NUMBER_TEXT_SIZE];

	if (datum->type == DATUM_TEXT) {
		escape_csv(out, datum->text, ",");
	} else if (datum->type == DATUM_WHOLE && value_known(datum->value)) {
		fprintf(out, "%" PRIu64, datum->whole);
	} else if (datum->type == DATUM_REAL && value_known(datum->value)) {
		format_real(number, datum->value.number);
		fputs(number, out);
	}
}

static void put_row(const struct printing *printing, const struct row *row, const char *time)
{
	enum ptop_status weakest = row->figures->ran ? PTOP_EXACT : PTOP_IDLE;

	fputs(time, printing->out);
	vec_each(column, &printing->listing->columns) {
		struct datum datum = datum_of(printing->frame, row, *column);

		if (column_is_budget(*column))
			continue;
		fputc(',', printing->out);
		put_datum(printing->out, &datum);
		if (column_is_measured(*column))
			weakest = status_weakest(weakest, datum.value.status);
	}
	fprintf(printing->out, ",%s\r\n", status_name(weakest));
}

void print_csv(const struct printing *printing)
{
	char time[NUMBER_TEXT_SIZE];

	if (printing->first) {
		fputs("time", printing->out);
		vec_each(column, &printing->listing->columns) {
			if (column_is_budget(*column))
				continue;
			fputc(',', printing->out);
			escape_csv(printing->out, plan_name_of(printing->frame->plan, *column),
				   ",");
		}
		fputs(",status\r\n", printing->out);
	}
	format_seconds(time, printing->frame->summary.time_ns, 3);
	vec_each(line, &printing->listing->lines)
		put_row(printing, line->row, time);
}
