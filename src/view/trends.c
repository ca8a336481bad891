#include "view/trends.h"

#include <float.h>
#include <math.h>

/* Past this many, only rows that are busy enough to be highlighted start a history. */
#define MAX_QUIET_ROWS 256
#define MAX_ROWS_WITH_SLEEPERS 2048

struct row_trend {
	row_key key;
	uint64_t last_ran;
	struct budget_series *budgets;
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

static void budget_series_add(struct budget_series *series, const struct budget *budget)
{
	__typeof__(*series->points) *point = &series->points[series->count++ % TREND_LENGTH];

	point->greatest = FLT_MIN;
	for (int part = 0; part < BUDGET_PARTS; part++)
		point->greatest = fmaxf(point->greatest, budget->threads[part]);
	for (int part = 0; part < BUDGET_PARTS; part++)
		point->parts[part] =
			(uint8_t)(budget->threads[part] / point->greatest * UINT8_MAX + 0.5F);
}

struct budget budget_series_at(const struct budget_series *series, unsigned age)
{
	struct budget budget = { { 0 } };

	if (!series || age >= series->count || age >= TREND_LENGTH)
		return budget;
	const __typeof__(*series->points) *point =
		&series->points[(series->count - 1 - age) % TREND_LENGTH];

	for (int part = 0; part < BUDGET_PARTS; part++)
		budget.threads[part] = (float)point->parts[part] * point->greatest / UINT8_MAX;
	return budget;
}

static void forget_rows(struct trends *trends, uint64_t ran_before)
{
	struct row_trend *trend, *next;

	HASH_ITER(hh, trends->rows, trend, next) {
		if (trend->last_ran >= ran_before)
			continue;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(trends->rows, trend);
		free(trend->budgets);
		free(trend);
	}
}

static bool is_part_of_budget(const struct plan *plan, struct ref column)
{
	if (column.kind != REF_METRIC)
		return false;
	vec_each(operand, &plan->metrics.items[column.index].value.operands[SCOPE_TASK])
		if (operand->kind != REF_INPUT ||
		    !(INPUT_BIT(operand->index) &
		      (WAIT_INPUTS | INPUT_BIT(INPUT_CPU_TIME) | INPUT_BIT(INPUT_INTERVAL))))
			return false;
	return true;
}

/* The rows' histories are forgotten, because they belong to the old plan's columns. */
static void set_plan(struct trends *trends, const struct plan *plan)
{
	const refs *of_tasks = plan_columns(plan, COLUMNS_OF_THREADS);

	forget_rows(trends, UINT64_MAX);
	trends->has_budgets = refs_hold(of_tasks, field_ref(FIELD_BUDGET));
	for (int scope = 0; scope < SCOPE_COUNT; scope++) {
		const refs *planned = scope == SCOPE_TASK ? of_tasks : &plan->columns[scope];
		bool in_budgets = scope == SCOPE_TASK && trends->has_budgets;
		refs *columns = &trends->columns[scope];

		columns->len = 0;
		vec_each(column, planned)
			if (column_is_measured(*column) && columns->len < MAX_TREND_COLUMNS &&
			    !(in_budgets && is_part_of_budget(plan, *column)))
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
	if (!trends->has_budgets || !row->task)
		return;
	struct budget budget = budget_of(frame, row);

	if (!trend->budgets)
		trend->budgets = xcalloc(1, sizeof(*trend->budgets));
	budget_series_add(trend->budgets, &budget);
}

/* A thread's history ends with the inspection, since it would have a gap if that began again. */
static void add_thread(struct trends *trends, const struct frame *frame, const struct row *row,
		       row_key inspected)
{
	const struct row process = { ROW_PROCESS, .task = row->task->process };
	struct row_trend *trend = find(trends, row_key_of(row));

	if (row_key_of(&process) == inspected &&
	    (trend || row->figures->ran || HASH_COUNT(trends->rows) < MAX_ROWS_WITH_SLEEPERS))
		add_row(trends, frame, row, true);
	else if (trend)
		trend->last_ran = 0;
}

/* Most tasks have slept for long, and this saves looking for each. Inspected ones are kept too. */
static bool may_have_history(const struct trends *trends, const struct frame *frame,
			     const struct task *task)
{
	return frame->number <= trends->sleepers_until ||
	       (task->last_ran && task->last_ran + TREND_LENGTH >= frame->number);
}

static void end_history(struct trends *trends, const struct row *row)
{
	struct row_trend *trend = find(trends, row_key_of(row));

	if (trend)
		trend->last_ran = 0;
}

void trends_add(struct trends *trends, const struct frame *frame, bool new_plan, row_key inspected)
{
	const struct plan *plan = frame->plan;

	if (new_plan)
		set_plan(trends, plan);
	recent_add(&trends->recent, frame, new_plan);
	if (inspected)
		trends->sleepers_until = frame->number + TREND_LENGTH;
	series_add(&trends->load, frame->load);
	for (int i = 0; i < HEADLINE_COUNT; i++)
		series_add(&trends->headlines[i], figures_value(frame->totals[plan->headline_scope],
								plan, plan->headlines[i]));
	vec_each(row, &frame->rows) {
		if (row->task && !row->figures->ran && !may_have_history(trends, frame, row->task))
			continue;
		if (row->task && row->task->info.gone)
			end_history(trends, row);
		else if (row->kind == ROW_PROCESS || row->kind == ROW_CPU)
			add_row(trends, frame, row, row_key_of(row) == inspected);
		else if (row->kind == ROW_THREAD && row->task && trends->has_budgets)
			add_thread(trends, frame, row, inspected);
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

const struct budget_series *trends_budgets_of(const struct trends *trends, row_key key)
{
	const struct row_trend *trend = find(trends, key);

	return trend ? trend->budgets : NULL;
}
