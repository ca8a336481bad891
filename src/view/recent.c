#include "view/recent.h"

#include <math.h>
#include <sys/param.h>

#include "util/clock.h"

struct recent_row {
	row_key key;
	uint64_t last_ran;
	unsigned count; /* of all the frames ever added */
	UT_hash_handle hh;
	float numbers[]; /* a ring of frames, each with the scope's columns */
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
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		vec_free(&recent->columns[scope]);
	recent->frames = 0;
}

static uint64_t first_recent(const struct frame *frame)
{
	return excess(frame->number, RECENT_FRAMES) + 1;
}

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

static void add_row(struct recent *recent, const struct frame *frame, const struct row *row,
		    bool shows_threads)
{
	const refs *columns = &recent->columns[row->figures->scope];
	struct recent_row *kept = find(recent, row);
	/* Most rows that run are threads that hardly do, and nothing else needs their metrics. */
	bool matters = row->kind != ROW_THREAD || shows_threads || row->figures->active;

	if (!kept && row->figures->ran && matters) {
		kept = xcalloc(1, sizeof(*kept) + RECENT_FRAMES * columns->len * sizeof(float));
		kept->key = row_key_of(row);
		HASH_ADD(hh, recent->rows, key, sizeof(kept->key), kept);
	}
	if (!kept)
		return;
	float *numbers = &kept->numbers[kept->count++ % RECENT_FRAMES * columns->len];

	if (row->figures->ran)
		kept->last_ran = row->task && row->task->info.gone ? 0 : frame->number;
	for (size_t i = 0; i < columns->len; i++)
		numbers[i] = (float)comparable_number(frame, row, columns->items[i]);
}

void recent_add(struct recent *recent, const struct frame *frame, bool new_plan, bool shows_threads)
{
	if (new_plan)
		recent_done(recent);
	for (int scope = 0; !recent->frames && scope < SCOPE_COUNT; scope++)
		vec_each(column, &frame->plan->columns[scope])
			if (column_is_measured(*column) || ref_equal(*column, field_ref(FIELD_RSS)))
				*vec_push(&recent->columns[scope]) = *column;
	recent->frames = MIN(recent->frames + 1, RECENT_FRAMES);
	vec_each(row, &frame->rows)
		if (ran_lately(frame, row))
			add_row(recent, frame, row, shows_threads);
	forget_rows(recent, first_recent(frame));
}

void recent_moments(const struct recent *recent, const struct frame *frame, const struct row *row,
		    struct sample_moments *moments)
{
	const refs *columns = &recent->columns[row->figures->scope];
	const struct recent_row *kept = ran_lately(frame, row) ? find(recent, row) : NULL;
	bool has_only_this_frame = row->kind == ROW_THREAD && ran_lately(frame, row);
	unsigned frames = kept                  ? MIN(kept->count, RECENT_FRAMES)
			  : has_only_this_frame ? 1
						: recent->frames;

	for (size_t i = 0; i < columns->len; i++) {
		/* Any other row that is not kept did not run, so all its frames were like this one.
		 */
		double resting = comparable_number(frame, row, columns->items[i]);

		for (unsigned at = 0; at < frames; at++) {
			double number =
				kept ? (double)kept->numbers[at * columns->len + i] : resting;

			if (isfinite(number))
				moments_add(&moments[i], number);
		}
	}
}
