#include "collect/quotas.h"

#include <math.h>
#include <sys/param.h>

#include "counter/kernel.h"
#include "host/cgroup_tree.h"
#include "util/clock.h"

/* A wait below this part of the interval is not worth reading any file for. */
#define LEAST_WAIT_DIVISOR 100
#define NOTABLE_WAIT_DIVISOR 20
#define INTERVALS_FOR_A_SWEEP 64
#define LEAST_PERIODS_TO_FIT 4
#define LONGEST_TIMER_TICK_NS 1e7

/*
 * A thread can overrun its quota by a timer tick, and stays throttled until later periods have paid
 * for that. The kernel's sum grows only then, so under a small quota one interval can get more than
 * its periods hold. That surplus would be lost, so it is kept for the next interval that falls
 * short.
 */
static double carry_over(double *surplus_ns, const struct cgroup_quota *quota, double summed,
			 double periods)
{
	double period = (double)quota->period_ns, allowed = (double)quota->quota_ns;
	double most_late = LONGEST_TIMER_TICK_NS / allowed * period;
	double room = periods * (period - allowed) - summed;

	/* A greater surplus means that several CPUs were throttled. */
	if (periods == 0 || allowed >= period || -room > most_late) {
		*surplus_ns = 0;
		return summed;
	}
	double moved = fmin(room, *surplus_ns);

	*surplus_ns = fmin(*surplus_ns - moved, most_late);
	return summed + fmax(moved, 0);
}

/*
 * The kernel's sum grows at the end of each period, so it covers up to one period more or less than
 * the time between two readings. If the cgroup had work throughout, this scales it to that time.
 */
static double fit_to_elapsed(const struct cgroup_quota *before, const struct cgroup_quota *now,
			     uint64_t elapsed_ns)
{
	double elapsed = (double)elapsed_ns / (double)now->period_ns;
	double counted = (double)excess(now->periods, before->periods);

	/* A period's timer can be a little late. */
	return elapsed >= LEAST_PERIODS_TO_FIT && fabs(counted - elapsed) < 1.1 ? elapsed / counted
										: 1;
}

/*
 * The kernel adds up the throttled time of each CPU. In a period in which the cgroup kept n CPUs
 * busy, its quota and that sum together make n periods, which gives n.
 */
uint64_t quota_held_between(const struct cgroup_quota *before, const struct cgroup_quota *now,
			    uint64_t elapsed_ns, double *surplus_ns)
{
	/* Counts that went back belong to a new cgroup of the same name. */
	bool same = now->throttled_ns >= before->throttled_ns &&
		    now->throttled_periods >= before->throttled_periods;
	double summed = (double)(now->throttled_ns - (same ? before->throttled_ns : 0));
	uint64_t periods = now->throttled_periods - (same ? before->throttled_periods : 0);

	summed = carry_over(surplus_ns, now, summed, (double)periods);
	double cpus =
		(summed / (double)MAX(periods, 1) + (double)now->quota_ns) / (double)now->period_ns;

	return (uint64_t)(summed / MAX(cpus, 1) * fit_to_elapsed(before, now, elapsed_ns));
}

struct quota *quotas_read(struct quotas *quotas, const char *path)
{
	struct quota *quota;

	HASH_FIND_STR(quotas->all, path, quota);
	if (!quota) {
		quota = xcalloc(1, sizeof(*quota));
		quota->path = xstrdup(path);
		quota->read_in = quotas->interval - 1;
		HASH_ADD_KEYPTR(hh, quotas->all, quota->path, strlen(path), quota);
	} else if (quota->read_in == quotas->interval) {
		return quota;
	}
	struct cgroup_quota before = quota->now;
	uint64_t before_ns = quota->read_ns;

	quota->read_ns = now_ns();
	quota->exists = cgroup_read_quota(&quotas->mount, path, &quota->now);
	quota->held_ns = quota->now.quota_ns ? quota_held_between(&before, &quota->now,
								  quota->read_ns - before_ns,
								  &quota->surplus_ns)
					     : 0;
	quota->stale = quota->held_ns && quota->read_in + 1 != quotas->interval;
	quota->read_in = quotas->interval;
	/* The kernel keeps the counts while a limit is lifted. */
	if (quota->exists && !quota->now.quota_ns) {
		quota->now.throttled_ns = before.throttled_ns;
		quota->now.throttled_periods = before.throttled_periods;
	}
	return quota;
}

void quotas_read_all(struct quotas *quotas)
{
	const char *top = quotas->mount.top;
	cgroup_entries entries = { 0 };

	cgroup_walk(&quotas->mount, &entries);
	vec_each(entry, &entries) {
		char *path = xasprintf("%s%s", *top || *entry->below ? top : "/", entry->below);

		quotas_read(quotas, path);
		free(path);
	}
	cgroup_entries_done(&entries);
}

void quotas_start(struct quotas *quotas)
{
	if (quotas->started)
		return;
	quotas->started = true;
	cgroup_mount_find_for(&quotas->mount, kernel_root(), "cpu");
	quotas_read_all(quotas);
	quotas->interval++;
}

/* Only a cgroup that has been throttled has counts that need to be remembered. */
static void sweep(struct quotas *quotas, bool all)
{
	struct quota *quota, *next;
	struct cgroup_quota now;

	HASH_ITER(hh, quotas->all, quota, next) {
		if (!all && quota->now.throttled_ns &&
		    cgroup_read_quota(&quotas->mount, quota->path, &now))
			continue;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(quotas->all, quota);
		vec_free(&quota->held);
		free(quota->path);
		free(quota);
	}
}

void quotas_done(struct quotas *quotas)
{
	sweep(quotas, true);
}

/* Finds the cgroup that was held longest, among the process's own and those above it. */
static bool find_tightest(struct quotas *quotas, pid_t pid, struct quota **tightest)
{
	char path[PATH_MAX];
	bool known = false;

	*tightest = NULL;
	if (!cgroup_of_process(&quotas->mount, kernel_root(), pid, path))
		return false;
	for (char *slash; (slash = strrchr(path, '/'));) {
		struct quota *quota = quotas_read(quotas, path);

		known |= quota->exists;
		if (quota->held_ns > (*tightest ? (*tightest)->held_ns : 0))
			*tightest = quota;
		if (!path[1])
			break;
		slash[slash == path] = '\0';
	}
	return known;
}

struct reading quotas_throttled(struct quotas *quotas, pid_t pid, uint64_t run_delay_ns,
				uint64_t interval_ns)
{
	if (run_delay_ns <= interval_ns / LEAST_WAIT_DIVISOR)
		return reading_whole(0, interval_ns);
	if (!quotas->started || quotas->mount.kind == CGROUP_NONE)
		return reading_unknown(PTOP_NOT_SUPPORTED, interval_ns);
	if (pid != quotas->last_pid) {
		quotas->last_pid = pid;
		quotas->last_known = find_tightest(quotas, pid, &quotas->last_tightest);
		if (quotas->last_tightest)
			*vec_push(&quotas->last_tightest->held) = pid;
	}
	if (!quotas->last_known)
		return reading_unknown(PTOP_UNMONITORED, interval_ns);
	if (!quotas->last_tightest)
		return reading_whole(0, interval_ns);
	/* A nanosecond less than all of the time marks it, and scaling gives that one back. */
	return (struct reading){ excess(MIN(run_delay_ns, quotas->last_tightest->held_ns), 1),
				 interval_ns, interval_ns - 1, .status = PTOP_EXACT };
}

static pid_t pid_of(uint64_t id, const struct task *known, const struct tick *tick)
{
	const struct task *task;

	HASH_FIND(hh, known, &id, sizeof(id), task);
	if (task)
		return task->info.gone ? 0 : task->info.pid;
	vec_each(info, &tick->tasks)
		if (info->id == id)
			return info->gone ? 0 : info->pid;
	return 0;
}

void quotas_look_up_waiting(struct quotas *quotas, const struct task *known,
			    const struct tick *tick)
{
	uint64_t interval_ns = tick->summary.interval_ns;

	for (size_t i = 0; quotas->started && i < tick->samples.len; i++) {
		const struct sample *sample = &tick->samples.items[i];
		uint64_t wait_ns = tick_readings(tick, i)[INPUT_RUN_DELAY].raw;
		pid_t pid = (sample->kind == ROW_PROCESS || sample->kind == ROW_THREAD) &&
					    wait_ns > interval_ns / NOTABLE_WAIT_DIVISOR
				    ? pid_of(sample->id, known, tick)
				    : 0;

		if (pid)
			quotas_throttled(quotas, pid, wait_ns, interval_ns);
	}
}

static int compare_pids(const void *left, const void *right)
{
	return ORDER(*(const pid_t *)left, *(const pid_t *)right);
}

void quotas_report(struct quotas *quotas, struct tick *tick)
{
	for (struct quota *quota = quotas->all; quota; quota = quota->hh.next) {
		if (quota->read_in != quotas->interval || !quota->held_ns ||
		    (quota->stale && !quota->held.len))
			continue;
		struct quota_note *note = vec_push(&tick->quotas);

		*note = (struct quota_note){ xstrdup(quota->path), quota_cpus(quota),
					     quota->held_ns };
		vec_sort(&quota->held, compare_pids);
		vec_each(pid, &quota->held)
			if (pid == quota->held.items || pid[-1] != *pid)
				*vec_push(&note->pids) = *pid;
		vec_free(&quota->held);
	}
	quotas->last_pid = 0;
	if (++quotas->interval % INTERVALS_FOR_A_SWEEP == 0)
		sweep(quotas, false);
}
