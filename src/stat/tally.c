#include "stat/tally.h"

#include <math.h>

#include "counter/probe.h"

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
	const struct plan *plan = tally->setup->plan;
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

static void add_site(struct tally *tally, const struct site *site, const struct reading *readings)
{
	const struct plan *plan = tally->setup->plan;
	struct tally_row *row = find_row(tally, &site->row);
	const struct setup *setup = tally->setup;

	if (!row->in_run)
		figures_clear(&row->figures, plan);
	for (size_t i = 0; i < plan_measures(plan); i++) {
		row->cells[i].sites = (row->in_run ? row->cells[i].sites : 0) +
				      (readings[i].status != PTOP_NOT_SUPPORTED);
	}
	row->in_run = true;
	tally->was_stopped |= site->was_stopped;
	if (site->target.cpu != ANY_CPU)
		figures_add_readings(&row->figures, plan, readings,
				     setup->cgroup_fds.len
					     ? core_pmus_index_of(&setup->cores, site->target.cpu)
					     : NOT_POOLED);
	for (size_t type = 0; site->target.cpu == ANY_CPU && type < setup->set.core_types; type++)
		figures_add_readings(&row->figures, plan, &readings[type * plan_measures(plan)],
				     type);
}

/* A probe takes a millisecond, so it is made only for a count that gives cause. */
static bool fails_probe(struct tally *tally, size_t counter, const struct count *count)
{
	const struct event *event = &tally->setup->plan->counters.items[counter].event;

	if (event->class != EVENT_CORE || !count->counted_ns ||
	    (count->raw && !probe_doubts(event, count->raw, count->counted_ns)))
		return false;
	if (!tally->setup->probes[counter].made)
		tally->setup->probes[counter] = (struct counter_probe){
			true,
			finding_is_faulty(probe_core_event(event, &tally->setup->cores).finding)
		};
	return tally->setup->probes[counter].failed;
}

static void end_run(struct tally *tally, struct tally_row *row, uint64_t elapsed_ns)
{
	const struct plan *plan = tally->setup->plan;

	for (size_t i = 0; i < plan->counters.len; i++) {
		struct count *count = &row->figures.measures[INPUT_COUNT + i].count;

		if (fails_probe(tally, i, count))
			*count = (struct count){ .total_ns = count->total_ns,
						 .status = PTOP_UNRELIABLE };
	}
	figures_finish(&row->figures, plan, elapsed_ns);
	for (size_t i = 0; i < plan_measures(plan); i++) {
		const struct count *count = &row->figures.measures[i].count;

		count_add(&row->cells[i].sum, count);
		if (status_has_number(count->status))
			spread_add(&row->cells[i].spread, count->value);
	}
	row->runs++;
	row->in_run = false;
}

void tally_add_run(struct tally *tally, const struct counting *counting, enum tally_span span,
		   uint64_t elapsed_ns)
{
	vec_each(site, &counting->sites) {
		if (span == SPAN_TOTAL)
			add_site(tally, *site, (*site)->total);
		else if ((*site)->has_latest)
			add_site(tally, *site, (*site)->latest);
	}
	for (struct tally_row *row = tally->rows; row; row = row->hh.next)
		if (row->in_run)
			end_run(tally, row, elapsed_ns);
	spread_add(&tally->elapsed, elapsed_ns);
}

static int by_key(const struct tally_row *a, const struct tally_row *b)
{
	return ORDER(a->name.key, b->name.key);
}

static void take_means(struct tally_row *row, const struct plan *plan)
{
	row->figures.pools.len = 0; /* each run's estimates are in its counts already */
	for (size_t i = 0; i < plan_measures(plan); i++) {
		const struct tally_cell *cell = &row->cells[i];

		row->figures.measures[i].count = (struct count){
			.value = (uint64_t)roundl(cell->spread.mean),
			.raw = cell->sum.raw / row->runs,
			.counted_ns = cell->sum.counted_ns / row->runs,
			.total_ns = cell->sum.total_ns / row->runs,
			.unsupported_ns = cell->sum.unsupported_ns / row->runs,
			.status = cell->sum.status,
		};
	}
	figures_finish(&row->figures, plan, row->figures.measures[INPUT_INTERVAL].count.value);
}

void tally_finish(struct tally *tally)
{
	HASH_SORT(tally->rows, by_key);
	for (struct tally_row *row = tally->rows; row; row = row->hh.next)
		if (row->runs > 1)
			take_means(row, tally->setup->plan);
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
	tally->was_stopped = false;
	tally->elapsed = (struct spread){ 0 };
}
