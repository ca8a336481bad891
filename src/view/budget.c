#include "view/budget.h"

#include <math.h>

#include "util/clock.h"

/* So much of one thread's time gets a cell, however many other threads sleep. */
#define LEAST_SHOWN 0.2F
/* This part of a sum's bar shows that it has a gap, however small. */
#define LEAST_GAP 0.07F

const struct budget_legend budget_legend[BUDGET_PARTS] = {
	[PART_RUNNING] = { "▇", "#", "run", "running" },
	[PART_KERNEL] = { "▄", "+", "kernel", "in the kernel" },
	[PART_CPU_WAIT] = { "▒", "w", "wait", "waiting for a CPU" },
	[PART_THROTTLED] = { "/", "/", "throttled", "throttled" },
	[PART_STORAGE] = { "≡", "=", "storage", "waiting for storage" },
	[PART_LOCK] = { "×", "x", "lock", "waiting on a lock" },
	[PART_FUTEX] = { "-", "-", "futex", "asleep on a futex" },
	[PART_SLEEP] = { "·", ".", "sleep", "asleep" },
	[PART_UNKNOWN] = { "?", "?", "unknown", "unknown" },
};

static float seconds_of(const struct row *row, enum input input)
{
	const struct count *count = &row->figures->measures[input].count;

	return status_has_number(count->status) ? (float)count->value * 1e-9F : 0;
}

static bool is_whole(const struct row *row)
{
	static const enum input parts[] = { INPUT_CPU_TIME, INPUT_RUN_DELAY, INPUT_IO_TIME,
					    INPUT_LOCK_TIME, INPUT_SLEEP_TIME };

	if (row->kind == ROW_CPU)
		return row->figures->measures[INPUT_STEAL_TIME].count.status <= PTOP_SCALED;
	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		if (row->figures->measures[parts[i]].count.status > PTOP_SCALED)
			return false;
	return true;
}

static float unknown_threads(const struct row *row, float known, uint64_t span_ns)
{
	const struct count *sleep = &row->figures->measures[INPUT_SLEEP_TIME].count;

	if (is_whole(row))
		return 0;
	if (row->task)
		return fmaxf((row->kind == ROW_THREAD ? 1 : (float)row->task->info.threads) - known,
			     0);
	/* The number of a sum's threads is not known, so its gap may be wider than this. */
	float unwatched = (float)excess(sleep->total_ns, sleep->counted_ns) / (float)span_ns;

	return fmaxf(fmaxf(1 - known, unwatched), known * LEAST_GAP);
}

struct budget budget_of(const struct frame *frame, const struct row *row)
{
	uint64_t span_ns = row->kind == ROW_TOTAL ? frame->totals_ns : frame->summary.interval_ns;
	struct budget budget = { { 0 } };
	float *parts = budget.threads;
	float cpu = seconds_of(row, INPUT_CPU_TIME), system = seconds_of(row, INPUT_SYSTEM_TIME);
	float wait = seconds_of(row, INPUT_RUN_DELAY), lock = seconds_of(row, INPUT_LOCK_TIME);
	float known = 0;

	if (!span_ns || row->kind == ROW_IDLE)
		return budget;
	/* User and system time come in timer ticks, so only their ratio is used. */
	parts[PART_KERNEL] =
		system > 0 ? cpu * system / (system + seconds_of(row, INPUT_USER_TIME)) : 0;
	parts[PART_RUNNING] = fmaxf(cpu - parts[PART_KERNEL], 0);
	parts[PART_THROTTLED] = fminf(seconds_of(row, INPUT_THROTTLED_TIME), wait);
	parts[PART_CPU_WAIT] = wait - parts[PART_THROTTLED];
	parts[PART_STORAGE] = seconds_of(row, INPUT_IO_TIME);
	parts[PART_LOCK] = fminf(seconds_of(row, INPUT_CONTENDED_TIME), lock);
	parts[PART_FUTEX] = lock - parts[PART_LOCK];
	parts[PART_SLEEP] = seconds_of(row, INPUT_SLEEP_TIME);
	/* A virtual CPU waits for a real one while its time is stolen, and sleeps when idle. */
	if (row->kind == ROW_CPU && is_whole(row)) {
		parts[PART_CPU_WAIT] = seconds_of(row, INPUT_STEAL_TIME);
		parts[PART_SLEEP] = fmaxf((float)span_ns * 1e-9F - cpu - parts[PART_CPU_WAIT], 0);
	}
	for (int part = 0; part < PART_UNKNOWN; part++) {
		parts[part] /= (float)span_ns * 1e-9F;
		known += parts[part];
	}
	parts[PART_UNKNOWN] = unknown_threads(row, known, span_ns);
	return budget;
}

float budget_busy(const struct budget *budget)
{
	float busy = 0;

	for (int part = 0; part < PART_FUTEX; part++)
		busy += budget->threads[part];
	return busy;
}

static int greatest(const float amounts[BUDGET_PARTS])
{
	int found = 0;

	for (int part = 1; part < BUDGET_PARTS; part++)
		found = amounts[part] > amounts[found] ? part : found;
	return found;
}

/* How many cells in a row go to the part that is owed most, before another is owed as much. */
static int lead_of(const float owed[BUDGET_PARTS], int first, int cells)
{
	float lead = (float)cells;

	for (int part = 0; part < BUDGET_PARTS; part++)
		if (part != first && owed[first] - owed[part] < lead)
			lead = owed[first] - owed[part];
	return lead < 1 ? 1 : (int)lead;
}

void budget_divide(const struct budget *budget, int cells, int counts[BUDGET_PARTS])
{
	float owed[BUDGET_PARTS], busiest[BUDGET_PARTS] = { 0 }, total = 0;

	for (int part = 0; part < BUDGET_PARTS; part++) {
		counts[part] = 0;
		total += budget->threads[part];
		busiest[part] = part < PART_FUTEX ? budget->threads[part] : 0;
	}
	if (total <= 0)
		return;
	for (int part = 0; part < BUDGET_PARTS; part++)
		owed[part] = budget->threads[part] / total * (float)cells;
	/* A thread is not drawn as busy for less than half a cell, but a crowd must not hide it. */
	float least = fmaxf(LEAST_SHOWN, 0.5F / (float)cells);

	for (int given; cells > 0; cells -= given) {
		int part = greatest(busiest);
		bool is_busy = busiest[part] >= least;

		part = is_busy ? part : greatest(owed);
		given = is_busy ? 1 : lead_of(owed, part, cells);
		busiest[part] = 0;
		owed[part] -= (float)given;
		counts[part] += given;
	}
}

void budget_write_bar(char *text, const struct budget *budget, int cells)
{
	int counts[BUDGET_PARTS];

	budget_divide(budget, cells, counts);
	for (int part = 0; part < BUDGET_PARTS; part++)
		for (int i = 0; i < counts[part]; i++)
			*text++ = *budget_legend[part].ascii;
	*text = '\0';
}
