#include "serve/cumulative.h"

#include <math.h>
#include <stdio.h>

#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"

#define LABEL_SIZE 4096
/* A name keeps its series at least this long, which bounds how many series come and go. */
#define LEAST_NAMED_NS (600 * NS_PER_S)
/* Only a name that uses this much of a CPU, and far more than the other ever did, need not wait. */
#define HOG_PERCENT 5
#define HOG_FACTOR 10
#define RECENT_HALF_LIFE_S 60
#define REMEMBERED_FOR_EACH_NAMED 10

/* A row that ran, and whose name has no series of its own. */
struct candidate {
	const struct row *row;
	size_t depth;
	uint64_t cpu_ns;
};

struct adding {
	struct cumulative *cumulative;
	const struct frame *frame;
	enum series_kind kind;
};

/* Names that differ only in what a label cannot hold share a series. */
static void label_of(char label[LABEL_SIZE], const struct row *row)
{
	if (row_is_of_cpus(row))
		snprintf(label, LABEL_SIZE, "%d", row->cpu);
	else
		utf8_copy_printable(label, LABEL_SIZE, row_name(row));
	/* The part after the slash changes all the time, as in "kworker/3:1-events". */
	if (row->task && row->task->info.kernel_thread)
		label[strcspn(label, "/")] = '\0';
}

static bool is_of_cpus(const struct adding *adding)
{
	return adding->kind == SERIES_CPU || adding->kind == SERIES_SOCKET;
}

static const row_list *rows_of(const struct adding *adding)
{
	return adding->kind == SERIES_SOCKET ? &adding->frame->sockets : &adding->frame->rows;
}

static bool is_for_series(const struct adding *adding, const struct row *row)
{
	const struct cumulative *cumulative = adding->cumulative;

	if (adding->kind != SERIES_COMMAND)
		return is_of_cpus(adding) ? row_is_of_cpus(row) : row->kind == ROW_CGROUP;
	if (row->kind == ROW_PROCESS)
		return !cumulative->one_user || row->task->info.uid == cumulative->user;
	return !cumulative->one_user && (row->kind == ROW_OUTSIDE || row->kind == ROW_UNATTRIBUTED);
}

static struct series *find(const struct adding *adding, const char *label)
{
	struct series *series;

	/* NOLINTNEXTLINE(clang-analyzer-core.*): it loses track of the label's length */
	HASH_FIND_STR(adding->cumulative->series[adding->kind], label, series);
	return series;
}

static struct series *find_or_add(const struct adding *adding, const char *label)
{
	const struct plan *plan = adding->frame->plan;
	struct series *series = find(adding, label);

	if (series)
		return series;
	series = xcalloc(1, sizeof(*series) + plan_measures(plan) * sizeof(*series->measures));
	series->label = xstrdup(label);
	figures_init(&series->figures, plan, is_of_cpus(adding) ? SCOPE_CPU : SCOPE_TASK);
	HASH_ADD_KEYPTR(hh, adding->cumulative->series[adding->kind], series->label, strlen(label),
			series);
	return series;
}

static void remove_series(struct cumulative *cumulative, enum series_kind kind,
			  struct series *series)
{
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
	HASH_DEL(cumulative->series[kind], series);
	figures_done(&series->figures);
	free(series->label);
	free(series);
}

static bool is_named(const struct adding *adding, const char *label)
{
	const struct series *series = find(adding, label);

	return series && series->named;
}

static bool has_named_ancestors(const struct adding *adding, const struct row *row)
{
	char label[LABEL_SIZE];

	for (const struct rollup_node *above = row->sum ? row->sum->parent : NULL; above;
	     above = above->parent) {
		utf8_copy_printable(label, LABEL_SIZE, above->label);
		if (!is_named(adding, label))
			return false;
	}
	return true;
}

static bool may_give_way(const struct adding *adding, const struct series *series,
			 const char *label, uint64_t cpu_ns)
{
	uint64_t named_ns = adding->cumulative->elapsed_ns - series->named_at_ns;

	/* A cgroup has a series only while its ancestors do. */
	if (adding->kind == SERIES_CGROUP && text_after(label, series->label))
		return false;
	return named_ns >= LEAST_NAMED_NS ||
	       (named_ns && 100 * cpu_ns >= HOG_PERCENT * adding->frame->summary.interval_ns &&
		cpu_ns / HOG_FACTOR > series->measures[INPUT_CPU_TIME].value);
}

/* Among the names that may give way to `label`, or with NULL among those that have no series. */
static struct series *least_busy(const struct adding *adding, const char *label, uint64_t cpu_ns)
{
	bool named = label;
	const struct cumulative *cumulative = adding->cumulative;
	struct series *found = NULL;

	for (struct series *series = cumulative->series[adding->kind]; series;
	     series = series->hh.next)
		if (series->named == named && strcmp(series->label, SERIES_OTHER) != 0 &&
		    (!named || may_give_way(adding, series, label, cpu_ns)) &&
		    (!found || series->recent_cpu_ns < found->recent_cpu_ns))
			found = series;
	return found;
}

/* Gives whether another name fits, after evicting one that is far less busy if need be. */
static bool make_room(const struct adding *adding, const char *label, uint64_t cpu_ns)
{
	struct cumulative *cumulative = adding->cumulative;

	if (cumulative->named[adding->kind] < cumulative->most_named)
		return true;
	struct series *evicted = least_busy(adding, label, cpu_ns);

	if (!evicted || 2 * evicted->recent_cpu_ns >= (double)cpu_ns)
		return false;
	if (HASH_COUNT(cumulative->series[adding->kind]) >
	    (REMEMBERED_FOR_EACH_NAMED + 1) * cumulative->most_named)
		remove_series(cumulative, adding->kind, least_busy(adding, NULL, 0));
	evicted->named = false;
	cumulative->named[adding->kind]--;
	return true;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->depth != b->depth ? ORDER(a->depth, b->depth) : ORDER(b->cpu_ns, a->cpu_ns);
}

/* The upper levels of cgroups come first, and within a level the busiest. */
static void give_names(const struct adding *adding)
{
	VEC(struct candidate) candidates = { 0 };
	char label[LABEL_SIZE];

	vec_each(row, rows_of(adding)) {
		if (!row->figures->ran || !is_for_series(adding, row))
			continue;
		struct candidate *candidate = vec_push(&candidates);

		candidate->row = row;
		candidate->cpu_ns = row->figures->measures[INPUT_CPU_TIME].count.value;
		for (const struct rollup_node *node = row->sum; node; node = node->parent)
			candidate->depth++;
	}
	vec_sort(&candidates, compare_candidates);
	vec_each(candidate, &candidates) {
		label_of(label, candidate->row);
		if (is_named(adding, label) || !strcmp(label, SERIES_OTHER) ||
		    !has_named_ancestors(adding, candidate->row))
			continue;
		if (!is_of_cpus(adding) && !make_room(adding, label, candidate->cpu_ns)) {
			if (adding->kind == SERIES_COMMAND)
				break;
			continue;
		}
		struct series *series = find_or_add(adding, label);

		series->named = true;
		series->named_at_ns = adding->cumulative->elapsed_ns;
		adding->cumulative->named[adding->kind]++;
	}
	vec_free(&candidates);
}

/* A cgroup holds its descendants, so only the uppermost of those without a name are summed. */
static void gather_rows(const struct adding *adding)
{
	char label[LABEL_SIZE];

	vec_each(row, rows_of(adding)) {
		if (!is_for_series(adding, row))
			continue;
		label_of(label, row);
		struct series *series = find(adding, label);

		if (!series || !series->named)
			series = (row->figures->ran ||
				  adding->frame->plan->inputs & BUDGET_INPUTS) &&
						 has_named_ancestors(adding, row)
					 ? find_or_add(adding, SERIES_OTHER)
					 : NULL;
		if (!series)
			continue;
		series->present = true;
		figures_add(&series->figures, row->figures, adding->frame->plan, 0);
	}
}

static void advance(struct series *series, const struct frame *frame)
{
	frame_finish_figures(frame, &series->figures, false, frame->summary.interval_ns);
	for (size_t i = 0; i < plan_measures(frame->plan); i++) {
		const struct count *count = &series->figures.measures[i].count;
		struct series_total *total = &series->measures[i];
		bool known = status_has_number(count->status);

		total->latest = *count;
		total->value += known ? count->value : 0;
		total->missed_ns += excess(count->total_ns, known ? count->counted_ns : 0);
		total->was_counted |= known && count->status != PTOP_IDLE;
		total->was_unknown |= !known;
	}
	for (int i = FIRST_SOCKET_HEADLINE; i < HEADLINE_COUNT; i++) {
		struct value rate =
			figures_value(&series->figures, frame->plan, frame->plan->headlines[i]);

		if (value_known(rate))
			series->amounts[i] +=
				rate.number * ns_to_seconds(frame->summary.interval_ns);
	}
}

static void add_kind(const struct adding *adding)
{
	const struct frame *frame = adding->frame;
	struct series *const *first = &adding->cumulative->series[adding->kind];
	double kept = exp2(-ns_to_seconds(frame->summary.interval_ns) / RECENT_HALF_LIFE_S);

	give_names(adding);
	for (struct series *series = *first; series; series = series->hh.next) {
		figures_clear(&series->figures, frame->plan);
		/* A command that is not running has a true zero. A CPU or a cgroup is gone. */
		series->present = (adding->kind == SERIES_COMMAND && series->named) ||
				  !strcmp(series->label, SERIES_OTHER);
	}
	gather_rows(adding);
	for (struct series *series = *first; series; series = series->hh.next) {
		uint64_t cpu_ns = series->figures.measures[INPUT_CPU_TIME].count.value;

		series->recent_cpu_ns = kept * series->recent_cpu_ns + (1 - kept) * (double)cpu_ns;
		if (series->present)
			advance(series, frame);
	}
}

void cumulative_add(struct cumulative *cumulative, const struct frame *frame)
{
	cumulative->elapsed_ns += frame->summary.interval_ns;
	cumulative->frames++;
	cumulative->tasks_missed += frame->summary.tasks_missed;
	cumulative->overflowed_frames += frame->summary.overflowed;
	for (enum series_kind kind = SERIES_CPU; kind < SERIES_KINDS; kind++)
		add_kind(&(struct adding){ cumulative, frame, kind });
}

void cumulative_done(struct cumulative *cumulative)
{
	for (enum series_kind kind = SERIES_CPU; kind < SERIES_KINDS; kind++)
		while (cumulative->series[kind])
			/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): as in remove_series */
			remove_series(cumulative, kind, cumulative->series[kind]);
}
