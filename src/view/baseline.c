#include "view/baseline.h"

#include <math.h>
#include <stdio.h>

/* A screen has hundreds of cells, so at 5% some would always be coloured. */
#define CHANCE_OF_COLOUR 0.01
#define LEAST_CHANGE 0.05
#define LEAST_FRAMES_FOR_COLOUR 3
#define NAME_SIZE 512

struct baseline_row {
	row_key key;
	uint64_t task_id; /* or 0 */
	char *name;
	bool active;
	struct baseline_row *namesake; /* the next with the same name */
	UT_hash_handle hh, name_hh;
	struct sample_moments columns[];
};

/* A restarted process has new ids, so this is all that it shares with the old one. */
static void name_row(char name[NAME_SIZE], const struct row *row)
{
	snprintf(name, NAME_SIZE, "%d/%s/%s", row->kind,
		 row->kind == ROW_THREAD ? row->task->process->info.name : "",
		 row_is_of_cpus(row) ? "" : row_name(row));
}

static void keep_row(struct baseline *baseline, const struct recent *recent,
		     const struct frame *frame, const struct row *row)
{
	size_t columns = recent->columns[row->figures->scope].len;
	struct baseline_row *kept = xcalloc(1, sizeof(*kept) + columns * sizeof(*kept->columns));
	struct baseline_row *first;
	char name[NAME_SIZE];

	name_row(name, row);
	kept->key = row_key_of(row);
	kept->task_id = row->task ? row->task->info.id : 0;
	kept->name = xstrdup(name);
	kept->active = row->figures->active;
	recent_moments(recent, frame, row, kept->columns);
	HASH_ADD(hh, baseline->by_key, key, sizeof(kept->key), kept);
	HASH_FIND(name_hh, baseline->by_name, name, strlen(name), first);
	if (first) {
		kept->namesake = first->namesake;
		first->namesake = kept;
	} else {
		HASH_ADD_KEYPTR(name_hh, baseline->by_name, kept->name, strlen(name), kept);
	}
}

void baseline_take(struct baseline *baseline, const struct recent *recent,
		   const struct frame *frame)
{
	baseline_clear(baseline);
	baseline->frames = recent->frames;
	baseline->time_ns = frame->summary.time_ns;
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		vec_each(column, &recent->columns[scope])
			*vec_push(&baseline->columns[scope]) =
				xstrdup(plan_name_of(frame->plan, *column));
	vec_each(row, &frame->rows)
		keep_row(baseline, recent, frame, row);
}

void baseline_clear(struct baseline *baseline)
{
	struct baseline_row *kept = baseline->by_key;

	HASH_CLEAR(name_hh, baseline->by_name);
	HASH_CLEAR(hh, baseline->by_key);
	for (struct baseline_row *next; kept; kept = next) {
		next = kept->hh.next;
		free(kept->name);
		free(kept);
	}
	for (int scope = 0; scope < SCOPE_COUNT; scope++) {
		vec_each(name, &baseline->columns[scope])
			free(*name);
		vec_free(&baseline->columns[scope]);
	}
	baseline->frames = 0;
}

static bool lives_on(const struct baseline_row *kept, const struct frame *frame)
{
	const struct task *task;

	if (!kept->task_id)
		return frame_find(frame, kept->key);
	HASH_FIND(hh, frame->tasks, &kept->task_id, sizeof(kept->task_id), task);
	return task && !task->info.exited;
}

struct before {
	bool active;
	struct sample_moments moments;
};

/* A row that is not in the baseline takes the place of those of its name that have ended. */
static struct before find_before(const struct baseline *baseline, const struct frame *frame,
				 const struct row *row, size_t column)
{
	struct before before = { .active = false };
	const struct baseline_row *kept;
	row_key key = row_key_of(row);
	char name[NAME_SIZE];

	HASH_FIND(hh, baseline->by_key, &key, sizeof(key), kept);
	if (kept)
		return (struct before){ kept->active, kept->columns[column] };
	name_row(name, row);
	HASH_FIND(name_hh, baseline->by_name, name, strlen(name), kept);
	for (; kept; kept = kept->namesake) {
		if (lives_on(kept, frame))
			continue;
		before.active |= kept->active;
		moments_merge(&before.moments, &kept->columns[column]);
	}
	return before;
}

/* Whether one more frame of the baseline would be unlikely to lie so far out. */
static bool is_unusual(const struct sample_moments *before, double now)
{
	double count = (double)before->count, step = fabs(now - before->mean);

	return before->count >= LEAST_FRAMES_FOR_COLOUR &&
	       step > LEAST_CHANGE * fabs(before->mean) &&
	       student_tails(step / moments_deviation(before) / sqrt(1 + 1 / count), count - 1) <
		       CHANCE_OF_COLOUR;
}

/* More is worse, unless the metric warns of low values, as IPC does. */
static bool higher_is_better(const struct plan *plan, struct ref column)
{
	if (column.kind != REF_METRIC)
		return false;
	const struct plan_metric *metric = &plan->metrics.items[column.index];
	enum comparison limit =
		metric->warn.comparison ? metric->warn.comparison : metric->bad.comparison;

	return limit == COMPARE_BELOW || limit == COMPARE_AT_MOST;
}

static void format_change(struct cell *cell, struct value now, double ratio, int decimals,
			  int width)
{
	const char *mark = status_mark(now.status);
	int room = width - (int)strlen(mark) - 1;
	double percent = 100 * (ratio - 1);
	struct value size = { isfinite(ratio) ? ratio : now.number, 1, PTOP_EXACT };

	if (isnan(ratio) || fabs(percent) < 0.5)
		snprintf(cell->number, sizeof(cell->number), "%s0%%", mark);
	else if (fabs(percent) < 999.5)
		snprintf(cell->number, sizeof(cell->number), "%s%+.0f%%", mark, percent);
	else if (isfinite(ratio))
		snprintf(cell->number, sizeof(cell->number), "%sx%s", mark,
			 cell_of_value(size, 0, room).number);
	else /* From 0, the change is the number itself. */
		snprintf(cell->number, sizeof(cell->number), "%s%s%s", mark, ratio > 0 ? "+" : "",
			 cell_of_value(size, decimals, room).number);
}

static bool find_column(const struct baseline *baseline, enum scope scope, const char *name,
			size_t *index)
{
	for (*index = 0; *index < baseline->columns[scope].len; ++*index)
		if (!strcmp(name, baseline->columns[scope].items[*index]))
			return true;
	return false;
}

enum departure baseline_compare(const struct baseline *baseline, const struct frame *frame,
				const struct row *row, struct ref column, int width,
				struct cell *cell)
{
	size_t index;

	if (!baseline || !baseline->frames ||
	    !find_column(baseline, row->figures->scope, plan_name_of(frame->plan, column), &index))
		return DEPARTURE_NONE;
	struct value now = datum_of(frame, row, column).value;
	struct before before = find_before(baseline, frame, row, index);
	double rate = comparable_number(frame, row, column);

	if (!isfinite(rate) || !before.moments.count)
		return DEPARTURE_NONE;
	format_change(cell, now, rate / before.moments.mean, column_decimals(frame->plan, column),
		      width);
	cell->alert = ALERT_NONE;
	/* A row that hardly runs has figures that jump about, and that matter to nobody. */
	if (!(before.active || row->figures->active || column.kind == REF_FIELD) ||
	    !is_unusual(&before.moments, rate))
		return DEPARTURE_USUAL;
	return (rate > before.moments.mean) == higher_is_better(frame->plan, column)
		       ? DEPARTURE_BETTER
		       : DEPARTURE_WORSE;
}
