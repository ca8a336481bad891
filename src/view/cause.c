#include "view/cause.h"

#include <math.h>

#include "util/text.h"
#include "view/budget.h"
#include "view/cgroup_name.h"

#define LEAST_THROTTLED 0.05
#define LEAST_STOLEN 0.05
/* From this mean number of waiting threads on, a verdict counts threads. */
#define SEVERAL_THREADS 1.05

void clause_start(char *text, size_t size)
{
	if (*text)
		text_append(text, size, "; ");
}

enum input cause_measured_by(const struct plan_metric *metric, enum scope scope)
{
	const unsigned causes = (WAIT_INPUTS & ~INPUT_BIT(INPUT_SLEEP_TIME)) |
				INPUT_BIT(INPUT_STEAL_TIME) | INPUT_BIT(INPUT_LIMITED_TIME);
	const refs *operands = &metric->value.operands[scope];

	if (operands->len != 2 || operands->items[0].kind != REF_INPUT ||
	    !ref_equal(operands->items[1], (struct ref){ REF_INPUT, INPUT_INTERVAL }) ||
	    !(causes & INPUT_BIT(operands->items[0].index)))
		return INPUT_COUNT;
	return (enum input)operands->items[0].index;
}

/* An input's time over the row's, which is a mean number of threads. NaN if it is unknown. */
static double share_of(const struct row *row, enum input input)
{
	const struct count *count = &row->figures->measures[input].count;
	uint64_t span_ns = row->figures->measures[INPUT_INTERVAL].count.value;

	return status_has_number(count->status) && span_ns ? (double)count->value / (double)span_ns
							   : (double)NAN;
}

static bool is_one_thread(const struct row *row)
{
	return row->kind == ROW_THREAD || (row->task && row->task->info.threads == 1);
}

/* The verb is in the plural, and must take a plain "s" in the singular. */
static void append_share(char *text, size_t size, const struct row *row, double share,
			 const char *verb, const char *object)
{
	unsigned threads = row->kind == ROW_PROCESS && row->task ? row->task->info.threads : 0;
	double count = round(share);

	clause_start(text, size);
	if (share < SEVERAL_THREADS || is_one_thread(row)) {
		text_append(text, size, "%ss%s %.0f%% of the time", verb, object,
			    100 * fmin(share, 1));
		return;
	}
	text_append(text, size, "%.*f ", count < 2, count < 2 ? share : count);
	if (threads >= count)
		text_append(text, size, "of %u ", threads);
	text_append(text, size, "threads %s%s", verb, object);
}

static bool is_within(const char *path, const char *top)
{
	const char *rest = text_after(path, top);

	return rest && (!*rest || *rest == '/' || !strcmp(top, "/"));
}

static bool concerns(const struct quota_note *note, const struct row *row)
{
	if (row->kind == ROW_CGROUP)
		return is_within(note->path, row->sum->label) ||
		       (row->figures->ran && is_within(row->sum->label, note->path));
	for (size_t i = 0; row->task && i < note->pids.len; i++)
		if (note->pids.items[i] == row->task->info.pid)
			return true;
	return false;
}

static bool is_below(const struct quota_note *note, const struct row *row)
{
	return row->kind == ROW_CGROUP && !is_within(row->sum->label, note->path);
}

/* A cgroup's own quota, or one above it, comes before those of its descendants. */
static const struct quota_note *tightest_quota(const struct frame *frame, const struct row *row)
{
	const struct quota_note *found = NULL;

	vec_each(note, &frame->quotas) {
		if ((double)note->held_ns < LEAST_THROTTLED * (double)frame->summary.interval_ns ||
		    !concerns(note, row))
			continue;
		if (!found ||
		    (is_below(note, row) != is_below(found, row) ? is_below(found, row)
								 : note->held_ns > found->held_ns))
			found = note;
	}
	return found;
}

static double held_share(const struct frame *frame, const struct quota_note *note)
{
	return fmin((double)note->held_ns / (double)frame->summary.interval_ns, 1);
}

/* Most screens do not follow throttled_time, but the quota's own counts bound it. */
static double throttled_threads(const struct frame *frame, const struct row *row)
{
	double throttled = share_of(row, INPUT_THROTTLED_TIME);
	double wait = share_of(row, INPUT_RUN_DELAY);
	const struct quota_note *note = tightest_quota(frame, row);

	if (!isnan(throttled))
		return throttled;
	return note ? fmin(wait, held_share(frame, note) * ceil(wait)) : 0;
}

static void append_cgroup(char *text, size_t size, const char *path)
{
	char name[128];

	text_append(text, size, "cgroup %s", cgroup_brief_path(name, sizeof(name), path));
}

void cause_append_quota(char *text, size_t size, const struct frame *frame, const struct row *row)
{
	const struct quota_note *note = tightest_quota(frame, row);
	double share = throttled_threads(frame, row);

	/* The quota's count can be off by a period, so one thread's own figure comes first. */
	if (note && !is_one_thread(row))
		share = row->task ? fmin(share, held_share(frame, note)) : held_share(frame, note);
	if (isnan(share) || share < LEAST_THROTTLED)
		return;
	share = fmin(share, 1);
	clause_start(text, size);
	if (!note) {
		text_append(text, size, "throttled %.0f%% of the time by a CPU quota", 100 * share);
		return;
	}
	if (is_below(note, row)) {
		append_cgroup(text, size, note->path);
		text_append(text, size, " is throttled %.0f%% of the time: it", 100 * share);
	} else {
		text_append(text, size, "throttled %.0f%% of the time: ", 100 * share);
		append_cgroup(text, size, note->path);
	}
	text_append(text, size, " may use %.3g CPU%s", note->cpus, note->cpus == 1 ? "" : "s");
}

static void append_cpu_wait(char *text, size_t size, const struct frame *frame,
			    const struct row *row, const struct plan_metric *metric)
{
	double all = share_of(row, INPUT_RUN_DELAY);
	double rest = fmax(all - throttled_threads(frame, row), 0);
	double shown = figures_evaluate(row->figures, frame->plan, &metric->value).number;
	const char *behind = row->task && row->task->figures ? row->task->info.behind : "";

	/* What the quota does not explain must stand out by itself. */
	if (*text && rest < all && !threshold_passed(metric->warn, shown * rest / all))
		return;
	append_share(text, size, row, rest, "wait", " for a CPU");
	if (*behind)
		text_append(text, size, ", mostly behind %s",
			    strcmp(behind, "(outside)") ? behind : "tasks outside this container");
}

void cause_append_wait(char *text, size_t size, const struct frame *frame, const struct row *row,
		       const struct plan_metric *metric)
{
	enum input input = cause_measured_by(metric, row->figures->scope);
	double contended = share_of(row, INPUT_CONTENDED_TIME);

	if (input == INPUT_RUN_DELAY)
		append_cpu_wait(text, size, frame, row, metric);
	else if (input == INPUT_IO_TIME)
		append_share(text, size, row, share_of(row, input), "wait", " for storage");
	else if ((input == INPUT_LOCK_TIME || input == INPUT_CONTENDED_TIME) && contended > 0)
		append_share(text, size, row, contended, "wait", " on a lock");
}

void cause_append_steal(char *text, size_t size, const struct row *row)
{
	double share = row->kind == ROW_CPU ? share_of(row, INPUT_STEAL_TIME) : 0;

	if (isnan(share) || share < LEAST_STOLEN)
		return;
	clause_start(text, size);
	text_append(text, size, "the hypervisor takes %.0f%% of this CPU", 100 * share);
}

/* Anyone may see how long a task waits for a CPU, but only its owner sees why it blocks. */
static void append_unknown_wait(char *text, size_t size, const struct row *row)
{
	if (!row->task || isnan(share_of(row, INPUT_RUN_DELAY)) ||
	    row->figures->measures[INPUT_SLEEP_TIME].count.status != PTOP_UNMONITORED)
		return;
	clause_start(text, size);
	text_append(text, size, "what it waits for is unknown; another user's task needs root");
}

/* A traced task stops at each system call, so the state counts only if the task did not run. */
static bool is_stopped(const struct row *row)
{
	return row->task && !row->figures->ran &&
	       (row->task->info.state == 'T' || row->task->info.state == 't');
}

void cause_append_usual(char *text, size_t size, const struct frame *frame, const struct row *row)
{
	struct budget budget = budget_of(frame, row);
	double running = (double)(budget.threads[PART_RUNNING] + budget.threads[PART_KERNEL]);
	double futex = (double)budget.threads[PART_FUTEX];
	double sleep = (double)budget.threads[PART_SLEEP];

	if (row->kind == ROW_CPU && !isnan(share_of(row, INPUT_CPU_TIME)))
		text_append(text, size, "is busy %.0f%% of the time",
			    100 * fmin(share_of(row, INPUT_CPU_TIME), 1));
	if (row->kind == ROW_SOCKET && !isnan(share_of(row, INPUT_CPU_TIME)))
		text_append(text, size, "keeps %.1f CPUs busy", share_of(row, INPUT_CPU_TIME));
	if (!(frame->plan->inputs & BUDGET_INPUTS) || row_is_of_cpus(row))
		return;
	if (is_stopped(row)) {
		clause_start(text, size);
		text_append(text, size, "is stopped by a signal or a debugger");
	} else if ((double)budget.threads[PART_UNKNOWN] >= fmax(running, futex + sleep)) {
		append_unknown_wait(text, size, row);
	} else if (running >= fmin(futex + sleep, 0.5)) {
		append_share(text, size, row, running, "run", "");
	} else if (futex < sleep) {
		append_share(text, size, row, sleep, "sleep", "");
		text_append(text, size, ", as on a timer or a pipe");
	} else {
		append_share(text, size, row, futex, "sleep", " on a futex");
		if (!isnan(share_of(row, INPUT_CONTENDED_TIME)))
			text_append(text, size, ", as idle threads do");
	}
}
