#include "view/trends.h"

#include <math.h>

/* Past this many, only rows that are busy enough to be highlighted start a history. */
#define MAX_QUIET_ROWS 256

struct row_trend {
	row_key key;
	uint64_t last_ran;
	UT_hash_handle hh;
	struct series series[];
};

static void series_add(struct series *series, struct value value)
{
	series->points[series->count++ % TREND_LENGTH] =
		value_known(value) ? (float)value.number : NAN;
}

float series_at(const struct series *series, unsigned age)
{
	if (age >= series->count || age >= TREND_LENGTH)
		return NAN;
	return series->points[(series->count - 1 - age) % TREND_LENGTH];
}

float series_peak(const struct series *series, unsigned points)
{
	float peak = 0;

	for (unsigned age = 0; age < points && age < TREND_LENGTH; age++)
		peak = fmaxf(peak, series_at(series, age));
	return peak;
}

static void forget_rows(struct trends *trends, uint64_t ran_before)
{
	struct row_trend *trend, *next;

	HASH_ITER(hh, trends->rows, trend, next) {
		if (trend->last_ran >= ran_before)
			continue;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(trends->rows, trend);
		free(trend);
	}
}

/* The rows' histories are forgotten, because they belong to the old plan's columns. */
static void set_plan(struct trends *trends, const struct plan *plan)
{
	forget_rows(trends, UINT64_MAX);
	for (int scope = 0; scope < SCOPE_COUNT; scope++) {
		refs *columns = &trends->columns[scope];

		columns->len = 0;
		vec_each(column, &plan->columns[scope])
			if (column_is_measured(*column) && columns->len < MAX_TREND_COLUMNS)
				*vec_push(columns) = *column;
	}
}

static struct row_trend *find(const struct trends *trends, row_key key)
{
	struct row_trend *trend;

	HASH_FIND(hh, trends->rows, &key, sizeof(key), trend);
	return trend;
}

static void add_row(struct trends *trends, const struct frame *frame, const struct row *row,
		    bool inspected)
{
	const refs *columns = &trends->columns[row->figures->scope];
	row_key key = row_key_of(row);
	struct row_trend *trend = find(trends, key);

	if (!trend && (inspected || row->figures->active ||
		       (row->figures->ran && HASH_COUNT(trends->rows) < MAX_QUIET_ROWS))) {
		trend = xcalloc(1, sizeof(*trend) + columns->len * sizeof(struct series));
		trend->key = key;
		HASH_ADD(hh, trends->rows, key, sizeof(key), trend);
	}
	if (!trend)
		return;
	if (inspected || row->figures->ran)
		trend->last_ran = frame->number;
	for (size_t i = 0; i < columns->len; i++)
		series_add(&trend->series[i],
			   figures_value(row->figures, frame->plan, columns->items[i]));
}

void trends_add(struct trends *trends, const struct frame *frame, bool new_plan, row_key inspected)
{
	const struct plan *plan = frame->plan;

	if (new_plan)
		set_plan(trends, plan);
	recent_add(&trends->recent, frame, new_plan);
	series_add(&trends->load, frame->load);
	for (int i = 0; i < HEADLINE_COUNT; i++)
		series_add(&trends->headlines[i], figures_value(frame->totals[plan->headline_scope],
								plan, plan->headlines[i]));
	vec_each(row, &frame->rows) {
		if (row->task && row->task->info.gone && find(trends, row_key_of(row)))
			find(trends, row_key_of(row))->last_ran = 0;
		else if (row->kind == ROW_PROCESS || row->kind == ROW_CPU)
			add_row(trends, frame, row, row_key_of(row) == inspected);
	}
	forget_rows(trends, frame->number > TREND_LENGTH ? frame->number - TREND_LENGTH : 1);
}

void trends_done(struct trends *trends)
{
	forget_rows(trends, UINT64_MAX);
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		vec_free(&trends->columns[scope]);
	recent_done(&trends->recent);
	*trends = (struct trends){ .rows = NULL };
}

const struct series *trends_of(const struct trends *trends, row_key key)
{
	const struct row_trend *trend = find(trends, key);

	return trend ? trend->series : NULL;
}
