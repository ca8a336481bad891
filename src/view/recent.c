#include "view/recent.h"

#include <math.h>
#include <sys/param.h>

#include "util/clock.h"

#define VALUE_BITS 56
#define MOST_VALUE ((UINT64_C(1) << VALUE_BITS) - 1)

/* What a formula can see of a measure. */
struct kept_count {
	uint64_t value : VALUE_BITS, status : 4, spoils_ratios : 1, elsewhere : 1, row_ran : 1;
};

struct recent_row {
	row_key key;
	uint64_t last_ran;
	unsigned count; /* of all the frames ever added */
	UT_hash_handle hh;
	struct kept_count
		counts[]; /* a ring of frames, each with the RSS and then the scope's measures */
};

double comparable_number(const struct frame *frame, const struct row *row, struct ref column)
{
	struct datum datum = datum_of(frame, row, column);

	if (row->kind == ROW_TOTAL || datum.type < DATUM_WHOLE ||
	    datum.value.status >= PTOP_PARTIAL)
		return (double)NAN;
	/* Memory is read only for the rows that are shown, and is 0 until then. */
	if (column.kind == REF_FIELD && !datum.whole)
		return (double)NAN;
	if (column.kind == REF_COUNTER || column.kind == REF_INPUT)
		return datum.value.number / ns_to_seconds(frame->summary.interval_ns);
	return datum.value.number;
}

static void forget_rows(struct recent *recent, uint64_t ran_before)
{
	struct recent_row *kept, *next;

	HASH_ITER(hh, recent->rows, kept, next) {
		if (kept->last_ran >= ran_before)
			continue;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(recent->rows, kept);
		free(kept);
	}
}

void recent_done(struct recent *recent)
{
	forget_rows(recent, UINT64_MAX);
	for (int scope = 0; scope < SCOPE_COUNT; scope++) {
		vec_free(&recent->columns[scope]);
		vec_free(&recent->measures[scope]);
	}
	recent->frames = 0;
}

static uint64_t first_recent(const struct frame *frame)
{
	return excess(frame->number, RECENT_FRAMES) + 1;
}

/* Most tasks sleep, and this saves looking for each. */
static bool ran_lately(const struct frame *frame, const struct row *row)
{
	return row->figures->ran || !row->task || row->task->last_ran >= first_recent(frame);
}

static struct recent_row *find(const struct recent *recent, const struct row *row)
{
	row_key key = row_key_of(row);
	struct recent_row *kept;

	HASH_FIND(hh, recent->rows, &key, sizeof(key), kept);
	return kept;
}

static size_t counts_in_a_frame(const struct recent *recent, const struct row *row)
{
	return 1 + recent->measures[row->figures->scope].len;
}

static void add_row(struct recent *recent, const struct frame *frame, const struct row *row)
{
	const struct figures *figures = row->figures;
	size_t width = counts_in_a_frame(recent, row);
	struct recent_row *kept = find(recent, row);

	if (!kept && figures->ran) {
		kept = xcalloc(1, sizeof(*kept) + RECENT_FRAMES * width * sizeof(*kept->counts));
		kept->key = row_key_of(row);
		HASH_ADD(hh, recent->rows, key, sizeof(kept->key), kept);
	}
	if (!kept)
		return;
	struct kept_count *count = &kept->counts[kept->count++ % RECENT_FRAMES * width];
	uint64_t rss_bytes = row->task ? row->task->process->info.rss_bytes : 0;

	if (figures->ran)
		kept->last_ran = row->task && row->task->info.gone ? 0 : frame->number;
	*count++ = (struct kept_count){ rss_bytes & MOST_VALUE, .row_ran = figures->ran };
	vec_each(index, &recent->measures[figures->scope]) {
		const struct measure *measure = &figures->measures[*index];
		uint64_t value = measure->count.value;
		/* A count that does not fit is only a lower bound. */
		unsigned status = status_weakest(measure->count.status,
						 value > MOST_VALUE ? PTOP_PARTIAL : PTOP_IDLE);

		*count++ = (struct kept_count){ value & MOST_VALUE, status & 0xf,
						!count_suits_ratios(&measure->count),
						measure->elsewhere };
	}
}

static void follow_plan(struct recent *recent, const struct plan *plan, enum scope scope)
{
	bool *used = xcalloc(plan_measures(plan), sizeof(*used));

	used[INPUT_INTERVAL] = true;
	vec_each(column, &plan->columns[scope]) {
		if (column_is_measured(*column) || ref_equal(*column, field_ref(FIELD_RSS)))
			*vec_push(&recent->columns[scope]) = *column;
		plan_mark_measures(plan, *column, scope, used);
	}
	for (size_t i = 0; i < plan_measures(plan); i++)
		if (used[i])
			*vec_push(&recent->measures[scope]) = i;
	free(used);
}

void recent_add(struct recent *recent, const struct frame *frame, bool new_plan)
{
	if (new_plan)
		recent_done(recent);
	for (enum scope scope = 0; !recent->frames && scope < SCOPE_COUNT; scope++)
		follow_plan(recent, frame->plan, scope);
	recent->frames = MIN(recent->frames + 1, RECENT_FRAMES);
	vec_each(row, &frame->rows)
		if (ran_lately(frame, row))
			add_row(recent, frame, row);
	forget_rows(recent, first_recent(frame));
}

static void add_if_known(struct sample_moments *moments, double number)
{
	if (isfinite(number))
		moments_add(moments, number);
}

static void add_past_frame(const struct recent *recent, const struct plan *plan, struct row row,
			   const struct kept_count *counts, struct sample_moments *moments)
{
	enum scope scope = row.figures->scope;
	const struct kept_count *count = counts + 1;
	struct frame frame = { .plan = plan };
	struct figures figures;

	figures_init(&figures, plan, scope);
	figures.ran = counts->row_ran;
	vec_each(index, &recent->measures[scope]) {
		figures.measures[*index] =
			(struct measure){ { count->value, .unsupported_ns = count->spoils_ratios,
					    .status = count->status },
					  .elsewhere = count->elsewhere };
		count++;
	}
	frame.summary.interval_ns = figures.measures[INPUT_INTERVAL].count.value;
	row.figures = &figures;
	vec_each(column, &recent->columns[scope])
		add_if_known(moments++, column_is_measured(*column)
						? comparable_number(&frame, &row, *column)
					: counts->value ? (double)counts->value
							: (double)NAN);
	figures_done(&figures);
}

void recent_moments(const struct recent *recent, const struct frame *frame, const struct row *row,
		    struct sample_moments *moments)
{
	const refs *columns = &recent->columns[row->figures->scope];
	const struct recent_row *kept = ran_lately(frame, row) ? find(recent, row) : NULL;

	for (size_t at = 0; kept && at < MIN(kept->count, RECENT_FRAMES); at++)
		add_past_frame(recent, frame->plan, *row,
			       &kept->counts[at * counts_in_a_frame(recent, row)], moments);
	/* A row that is not kept did not run, so all its frames were like this one. */
	for (size_t i = 0; !kept && i < columns->len; i++)
		for (unsigned at = 0; at < recent->frames; at++)
			add_if_known(&moments[i], comparable_number(frame, row, columns->items[i]));
}
