#include "stat/tally.h"

#include <math.h>

static void spread_add(struct spread *spread, uint64_t number)
{
	long double step = (long double)number - spread->mean;

	spread->mean += step / (long double)++spread->runs;
	spread->squares += step * ((long double)number - spread->mean);
}

double spread_error(const struct spread *spread)
{
	double runs = (double)spread->runs;

	return spread->runs < 2 ? 0 : sqrt((double)spread->squares / (runs - 1) / runs);
}

double spread_percent(const struct spread *spread)
{
	return spread->mean > 0 ? 100 * spread_error(spread) / (double)spread->mean : 0;
}

static struct tally_row *find_row(struct tally *tally, const struct row_name *name)
{
	const struct plan *plan = tally->setup->set.plan;
	struct tally_row *row;

	HASH_FIND(hh, tally->rows, &name->key, sizeof(name->key), row);
	if (row)
		return row;
	row = xcalloc(1, sizeof(*row));
	row->name = *name;
	row->cells = xcalloc(plan_measures(plan), sizeof(*row->cells));
	figures_init(&row->figures, plan, tally->setup->set.scope);
	HASH_ADD(hh, tally->rows, name.key, sizeof(row->name.key), row);
	return row;
}

static void add_row(struct tally_row *row, const struct plan *plan, const struct figures *figures)
{
	for (size_t i = 0; i < plan_measures(plan); i++) {
		const struct count *count = &figures->measures[i].count;

		row->cells[i].targets = 0;
		count_add(&row->cells[i].sum, count);
		if (status_has_number(count->status))
			spread_add(&row->cells[i].spread, count->value);
	}
	row->runs++;
}

void tally_add_run(struct tally *tally, const struct engine *engine, const struct frame *frame,
		   const struct tick *tick)
{
	size_t sample = 0;

	for (size_t index = 0; index < frame->rows.len; index++) {
		struct tally_row *row = find_row(tally, inherit_engine_row(engine, index));

		add_row(row, frame->plan, frame->rows.items[index].figures);
		for (; sample < tick->samples.len && tick->samples.items[sample].id == index;
		     sample++)
			for (size_t i = 0; i < tick->measures; i++)
				row->cells[i].targets +=
					tick_readings(tick, sample)[i].status != PTOP_NOT_SUPPORTED;
	}
	uint64_t elapsed_ns = frame->summary.interval_ns + tally->stopped_ns;

	spread_add(&tally->elapsed, elapsed_ns);
	*vec_push(&tally->run_times) = elapsed_ns;
	tally->lost_counters |= inherit_engine_lost_counters(engine);
}

static int by_key(const struct tally_row *a, const struct tally_row *b)
{
	return ORDER(a->name.key, b->name.key);
}

static void take_means(struct tally_row *row, const struct plan *plan)
{
	row->figures.ran = true;
	for (size_t i = 0; i < plan_measures(plan); i++) {
		const struct tally_cell *cell = &row->cells[i];

		row->figures.measures[i].count = (struct count){
			.value = (uint64_t)roundl(cell->spread.mean),
			.raw = cell->sum.raw / row->runs,
			.counted_ns = cell->sum.counted_ns / row->runs,
			.total_ns = cell->sum.total_ns / row->runs,
			.unsupported_ns = cell->sum.unsupported_ns / row->runs,
			.status = cell->sum.status,
			.starved = cell->sum.starved,
		};
	}
	figures_finish(&row->figures, plan, row->figures.measures[INPUT_INTERVAL].count.value);
}

void tally_finish(struct tally *tally)
{
	HASH_SORT(tally->rows, by_key);
	for (struct tally_row *row = tally->rows; row; row = row->hh.next)
		take_means(row, tally->setup->set.plan);
}

void tally_clear(struct tally *tally)
{
	struct tally_row *row = tally->rows;

	HASH_CLEAR(hh, tally->rows);
	for (struct tally_row *next; row; row = next) {
		next = row->hh.next;
		free(row->cells);
		figures_done(&row->figures);
		free(row);
	}
	vec_free(&tally->run_times);
	tally->lost_counters = false;
	tally->elapsed = (struct spread){ 0 };
}
