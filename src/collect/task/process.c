#include "collect/task/process.h"

#include <sys/param.h>

#include "collect/task/thread_state.h"
#include "host/users.h"
#include "util/clock.h"

/* Looking for woken threads costs a file for each, so it is done only in small processes. */
#define MOST_THREADS_TO_CHECK 32

struct process *process_new(struct tracking *tracking, pid_t pid, bool may_be_new)
{
	struct process found = { .pid = pid };

	if (!proc_cpu_clock(pid, &found.next_clock_ns) || !proc_read_stat(pid, 0, &found.stat) ||
	    !proc_read_owner(pid, &found.uid))
		return NULL;
	struct process *process = xcalloc(1, sizeof(*process));

	*process = found;
	process->id = ++*tracking->last_id;
	process->is_new =
		may_be_new && found.stat.start_ns + 2 * CLOCK_LAG_NS >= tracking->interval_start_ns;
	process->listed = process->is_new;
	process->end_sampled = !process->is_new && process_has_exited(process);
	process->ever_threaded = found.stat.threads > 1;
	if (!process->is_new) {
		process->clock_ns = found.next_clock_ns;
		process->user_ns = found.stat.user_ns;
		process->system_ns = found.stat.system_ns;
	}
	return process;
}

void process_free(struct process *process, struct tracking *tracking)
{
	vec_each(thread, &process->threads)
		thread_free(*thread, tracking);
	vec_free(&process->threads);
	free(process->early_cmdline);
	free(process);
}

/* Its own file is kept open among those of its first thread that has any. */
static struct proc_files *files_of(const struct process *process)
{
	vec_each(thread, &process->threads)
		if ((*thread)->files)
			return (*thread)->files;
	return NULL;
}

bool process_refresh(struct process *process)
{
	struct proc_stat stat;

	if (!proc_read_process_stat(files_of(process), process->pid, &stat) ||
	    stat.start_ns != process->stat.start_ns)
		return false;
	process->has_memory = false;
	process->may_have_executed |= stat.exec_mark != process->stat.exec_mark ||
				      strcmp(stat.name, process->stat.name) != 0;
	process->stat = stat;
	process->ever_threaded |= stat.threads > 1;
	return true;
}

bool process_read_memory(struct process *process, const struct collector_wants *wants)
{
	if (process->has_memory || !(wants->memory || wants->inspected == process->id))
		return false;
	process->has_memory = true;
	return !process->stat.kernel_thread &&
	       proc_read_process_resident(files_of(process), process->pid,
					  &process->stat.rss_bytes);
}

void process_snapshot(struct process *process)
{
	struct process now = *process;
	char cmdline[PROC_TEXT_SIZE];
	uint64_t clock_ns;

	if (!proc_cpu_clock(process->pid, &clock_ns) ||
	    clock_ns <= MAX(process->clock_ns, process->snapshot.clock_ns) ||
	    !process_refresh(&now))
		return;
	process->snapshot.clock_ns = clock_ns;
	memcpy(process->snapshot.name, now.stat.name, sizeof(now.stat.name));
	if (strcmp(now.stat.name, process->stat.name) != 0 &&
	    proc_read_cmdline(process->pid, cmdline) && *cmdline)
		replace_string(&process->early_cmdline, cmdline);
}

bool process_has_exited(const struct process *process)
{
	/* A process whose first thread has ended is a zombie too, while the others run on. */
	return process->gone || (process->stat.state == 'Z' && process->stat.threads == 1);
}

void process_announce(struct process *process, bool with_cmdline, bool with_cgroup,
		      struct tick *tick)
{
	struct task_info info = task_info_from(&process->stat);
	char text[PROC_TEXT_SIZE];

	info.id = process->id;
	info.pid = info.tid = process->pid;
	info.uid = process->uid;
	info.user = user_name(process->uid);
	info.target = process->target;
	info.denied = process->denied;
	info.exited = process_has_exited(process);
	info.gone = process->gone;
	info.resting = process->resting;
	if (process->gone) {
		info.state = 'X';
		info.rss_bytes = 0;
	}
	info.cmdline = process->early_cmdline;
	process->early_cmdline = NULL;
	if (with_cmdline && !info.exited &&
	    proc_read_process_cmdline(files_of(process), process->pid, text))
		replace_string(&info.cmdline, text);
	if (with_cgroup && !info.exited && proc_read_cgroup(process->pid, text))
		info.cgroup = xstrdup(text);
	process->has_cmdline |= with_cmdline;
	process->may_have_executed &= !with_cmdline;
	process->cmdline_is_old &= !with_cmdline;
	process->has_cgroup = with_cgroup;
	process->announced = true;
	tick_add_task(tick, &info);
}

static int compare_threads(const void *a, const void *b)
{
	return ORDER((*(struct thread *const *)a)->tid, (*(struct thread *const *)b)->tid);
}

/* Searches the first `sorted` threads. */
static bool knows_thread(const struct process *process, size_t sorted, pid_t tid)
{
	const struct thread wanted = { .tid = tid };
	const struct thread *key = &wanted;
	struct thread **found =
		sorted ? bsearch(&key, process->threads.items, sorted, sizeof(key), compare_threads)
		       : NULL;

	return found && !(*found)->dead;
}

static struct thread *add_if_unknown(struct process *process, struct tracking *tracking,
				     size_t sorted, pid_t tid)
{
	struct thread *thread = knows_thread(process, sorted, tid)
					? NULL
					: thread_new(tracking, process->pid, tid, process->listed);

	if (thread)
		*vec_push(&process->threads) = thread;
	return thread;
}

struct thread *process_add_thread(struct process *process, struct tracking *tracking, pid_t tid)
{
	struct thread *thread = add_if_unknown(process, tracking, process->threads.len, tid);

	vec_sort(&process->threads, compare_threads);
	process->ever_threaded |= process->threads.len > 1;
	return thread;
}

static void find_new_threads(struct process *process, struct tracking *tracking)
{
	size_t sorted = process->threads.len;
	proc_entries entries = { 0 };

	if (process->stat.threads == 1)
		vec_push(&entries)->id = process->pid;
	else
		proc_list(process->pid, &entries);
	vec_each(entry, &entries)
		add_if_unknown(process, tracking, sorted, entry->id);
	vec_free(&entries);
	vec_sort(&process->threads, compare_threads);
}

static uint64_t read_clock(const struct process *process)
{
	uint64_t clock_ns = process->next_clock_ns;

	proc_cpu_clock(process->pid, &clock_ns);
	return clock_ns;
}

/* The part of the process's CPU clock that threads which have ended used. */
static int64_t departed_time(const struct process *process, uint64_t clock_ns)
{
	vec_each(thread, &process->threads)
		if (!(*thread)->dead)
			clock_ns -= (*thread)->cpu_ns;
	return (int64_t)clock_ns;
}

void process_list_threads(struct process *process, struct tracking *tracking)
{
	if (process->listed)
		return;
	uint64_t before = read_clock(process);

	find_new_threads(process, tracking);
	vec_each(thread, &process->threads)
		thread_take_baseline(*thread, tracking);
	process->departed_least = departed_time(process, before);
	process->departed_most = departed_time(process, read_clock(process));
	process->listed = true;
	process->waits_found = false;
	/* The process ran meanwhile, and there is no telling which of its threads did. */
	if (before != process->clock_ns)
		vec_each(thread, &process->threads)
			(*thread)->known = 0;
}

static void count_waits(struct process *process)
{
	process->resting = (struct resting){ 0 };
	process->held = false;
	vec_each(thread, &process->threads) {
		resting_count(&process->resting, (*thread)->wait.kind);
		process->held |= thread_is_held(*thread);
	}
}

/* Of a process at rest, only the counts are kept. False if a thread turns out to be held up. */
static bool count_resting_threads(struct process *process)
{
	proc_entries entries = { 0 };
	bool at_rest = true, hidden = false;

	if (process->stat.threads == 1)
		vec_push(&entries)->id = process->pid;
	else
		proc_list(process->pid, &entries);
	process->resting = (struct resting){ 0 };
	vec_each(entry, &entries) {
		enum wait_kind kind = thread_state_read(process->pid, entry->id, &hidden);

		resting_count(&process->resting, kind);
		at_rest &= !wait_is_hold(kind);
	}
	vec_free(&entries);
	return at_rest;
}

bool process_find_waits(struct process *process, struct tracking *tracking)
{
	if (process->waits_found || !tracking_has_waits(tracking))
		return false;
	process->waits_found = true;
	if (!process->listed && (tracking_has_budget(tracking) ? count_resting_threads(process)
							       : process->stat.state != 'R'))
		return tracking_has_budget(tracking);
	process_list_threads(process, tracking);
	vec_each(thread, &process->threads)
		thread_find_wait(*thread, tracking);
	count_waits(process);
	process->waits_found = true;
	return tracking_has_budget(tracking);
}

void process_forget_waits(struct process *process)
{
	process->waits_found = process->held = false;
	vec_each(thread, &process->threads)
		(*thread)->wait = (struct wait_estimate){ .kind = WAIT_NONE };
}

void process_find_woken(struct process *process, struct tracking *tracking)
{
	if (!tracking_has_waits(tracking) || process->stat.threads > MOST_THREADS_TO_CHECK)
		return;
	process_list_threads(process, tracking);
	vec_each(item, &process->threads) {
		struct thread *thread = *item;

		if (thread->ran_last_time && process->ran_last_time)
			continue;
		thread->woke = thread_refresh(thread) && thread->stat.state == 'R';
		thread->ran_last_time |= thread->woke;
		process->held |= thread->woke;
	}
}

/* The process's clock is read again only if the earlier reading leaves doubt. */
static bool outran_process(const struct process *process, const struct thread *thread)
{
	uint64_t ran_ns = thread->cpu_ns - thread->totals[INPUT_CPU_TIME];

	return ran_ns > process->next_clock_ns - process->clock_ns + 2 * CLOCK_LAG_NS &&
	       ran_ns > read_clock(process) - process->clock_ns + 2 * CLOCK_LAG_NS;
}

/* Measures the threads that ran last time, or the others. Gives whether all are alive. */
static bool measure_threads(struct process *process, const struct tracking *tracking, bool recent)
{
	bool alive = true;

	vec_each(item, &process->threads) {
		struct thread *thread = *item;

		if (thread->ran_last_time != recent)
			continue;
		thread_measure(thread, tracking, process_shows_threads(process, tracking));
		/* A thread that calls exec takes the first thread's id, but keeps its own totals.
		 */
		if (thread->tid == process->pid && thread->known && process->threads.len > 1 &&
		    outran_process(process, thread))
			thread->dead = true;
		alive &= !thread->dead;
	}
	return alive;
}

/* Gives the time that has surely gone to threads that ended, in this interval or before it. */
static int64_t survey_threads(struct process *process, struct tracking *tracking)
{
	uint64_t before = read_clock(process);
	bool alive = measure_threads(process, tracking, true);
	int64_t earlier_most = process->departed_most;

	/* If the usual threads explain the clock to the nanosecond, no other thread ran. */
	if (alive && process->listed && tracking->has_schedstat &&
	    process->threads.len == process->stat.threads &&
	    departed_time(process, read_clock(process)) == process->departed_least)
		return 0;
	measure_threads(process, tracking, false);
	find_new_threads(process, tracking);
	process->departed_least = departed_time(process, before);
	process->departed_most = departed_time(process, read_clock(process));
	return process->listed && tracking->has_schedstat ? process->departed_least - earlier_most
							  : 0;
}

struct thread_totals {
	uint64_t cpu_ns;
	uint64_t departed_ns; /* the most that the known dead threads can have taken with them */
	bool complete;
	struct resting unsampled;
};

static struct thread_totals sample_threads(struct process *process, struct tracking *tracking,
					   const struct process_state *owner, struct tick *tick)
{
	struct thread_totals totals = { .complete = process->threads.len };
	size_t kept = 0;

	process->waits = (struct waits){ 0 };
	vec_each(item, &process->threads) {
		struct thread *thread = *item;
		uint64_t earlier_ns = thread->totals[INPUT_CPU_TIME];
		struct thread_account account = { .complete = true };

		thread->ran_last_time = thread_needs_sample(thread, tracking);
		if (thread->ran_last_time) {
			account = thread_sample(thread, tracking, owner, tick);
		} else {
			thread->counted_last_time = false;
			resting_count(&totals.unsampled, thread->wait.kind);
		}
		waits_add(&process->waits, &account.waits);
		totals.cpu_ns += account.cpu_ns;
		totals.complete &= account.complete;
		if (!thread->dead) {
			process->threads.items[kept++] = thread;
			continue;
		}
		totals.departed_ns +=
			earlier_ns + account.cpu_ns + account.cpu_ns / 10 + CLOCK_LAG_NS / 2;
		thread_free(thread, tracking);
	}
	process->threads.len = kept;
	return totals;
}

/* Time in threads that came and went unseen makes every summed measure partial. */
static void mark_unseen_time(const struct tracking *tracking, uint64_t unseen_ns,
			     struct reading *readings)
{
	for (int input = FIRST_SUMMED_INPUT; input < INPUT_COUNT; input++)
		if (readings[input].enabled)
			readings[input].unwatched += unseen_ns;
		else
			readings[input] = reading_unknown(PTOP_UNMONITORED, unseen_ns);
	counter_set_unknown(tracking->set, PTOP_UNMONITORED, unseen_ns, readings + INPUT_COUNT);
}

static bool refresh_identity(struct process *process, struct process_state *owner)
{
	struct proc_stat before = process->stat;
	uid_t uid = process->uid, uid_now = uid;

	/* The owner is read first, so that the refresh shows that the process was still there. */
	proc_read_process_owner(files_of(process), process->pid, &uid_now);
	if (!process_refresh(process))
		return false;
	process->uid = uid_now;
	owner->process_id = process->id;
	owner->renamed = strcmp(before.name, process->stat.name) != 0;
	owner->changed_user = uid != process->uid;
	owner->denied = process->denied;
	if (owner->renamed || owner->changed_user)
		process->denied = false;
	return true;
}

/* The process's own sample holds the waits of the threads that have none. */
static void add_unsampled(struct process *process, const struct resting *unsampled,
			  uint64_t interval_ns, struct reading *readings)
{
	struct waits rested = { .estimated = BLOCKED_INPUTS };

	waits_add_resting(&rested, unsampled, interval_ns);
	waits_to_readings(&rested, readings);
	waits_add(&process->waits, &rested);
}

/* On a screen that lists names, a busy process's command line and exact size are only polled. */
static bool skips_details(struct process *process, const struct collector_wants *wants)
{
	return wants->shown.len && !wants->all_cmdlines && !process->target &&
	       wants->inspected != process->id && !process->may_have_executed &&
	       ++process->runs % POLL_TICKS != 1;
}

static void announce_sampled(struct process *process, const struct collector_wants *wants,
			     const struct proc_stat *exact_before, bool with_cgroup,
			     struct tick *tick)
{
	bool skips = skips_details(process, wants);
	/* Reading a command line can block behind a thread that is stuck in the kernel. */
	bool ran = process->next_clock_ns != process->clock_ns;

	if (skips && exact_before && exact_before->memory_mark == process->stat.memory_mark) {
		process->stat.rss_bytes = exact_before->rss_bytes;
		process->has_memory = true;
	}
	process_read_memory(process, wants);
	process->cmdline_is_old |= ran;
	process_announce(process, !process->has_cmdline || (ran && !skips), with_cgroup, tick);
}

bool process_sample(struct process *process, struct tracking *tracking, bool with_cgroup,
		    struct tick *tick)
{
	struct process_state owner;
	struct proc_stat before = process->stat;
	bool had_memory = process->has_memory;

	if (process->next_clock_ns < process->clock_ns || !refresh_identity(process, &owner))
		return false;
	uint64_t ran_ns = process->next_clock_ns - process->clock_ns;
	int64_t departed_ns = survey_threads(process, tracking);
	size_t index = tick->samples.len, described = tick->tasks.len;

	announce_sampled(process, tracking->wants, had_memory ? &before : NULL, with_cgroup, tick);
	tick_add_sample(tick, (struct sample){ ROW_PROCESS, process->id, NULL });
	struct thread_totals totals = sample_threads(process, tracking, &owner, tick);
	struct reading *readings = tick_readings(tick, index);

	if (tracking_has_budget(tracking))
		add_unsampled(process, &totals.unsampled, tick->summary.interval_ns, readings);
	count_waits(process);
	tick->tasks.items[described].resting = process->resting;
	readings[INPUT_CPU_TIME] = reading_whole(ran_ns, ran_ns);
	readings[INPUT_USER_TIME] =
		reading_whole(excess(process->stat.user_ns, process->user_ns), ran_ns);
	readings[INPUT_SYSTEM_TIME] =
		reading_whole(excess(process->stat.system_ns, process->system_ns), ran_ns);
	if (!process->threads.len && !totals.cpu_ns)
		mark_unseen_time(tracking, ran_ns, readings);
	else if (tracking->tasks_were_born && departed_ns > (int64_t)totals.departed_ns)
		mark_unseen_time(tracking, (uint64_t)departed_ns - totals.departed_ns, readings);
	process->clock_ns = process->next_clock_ns;
	process->user_ns = process->stat.user_ns;
	process->system_ns = process->stat.system_ns;
	process->listed = true;
	process->is_new = false;
	process->end_sampled = process_has_exited(process);
	return true;
}

static bool has_counted_thread(const struct process *process)
{
	vec_each(thread, &process->threads)
		if ((*thread)->groups)
			return true;
	return false;
}

void process_sample_last(struct process *process, struct tracking *tracking, struct tick *tick)
{
	struct process_state owner = { .process_id = process->id, .denied = process->denied };
	bool worth_a_row =
		!process->end_sampled && (process->target || process->ran_last_time ||
					  process->is_new || has_counted_thread(process));
	size_t index = tick->samples.len;

	process->gone = true;
	if (process->snapshot.clock_ns > process->clock_ns)
		memcpy(process->stat.name, process->snapshot.name, sizeof(process->stat.name));
	process_announce(process, false, false, tick);
	vec_each(thread, &process->threads) {
		(*thread)->dead = true;
		if (!worth_a_row)
			thread_announce(*thread, process->id, tick);
	}
	if (!worth_a_row)
		return;
	tick_add_sample(tick, (struct sample){ ROW_PROCESS, process->id, NULL });
	struct thread_totals totals = sample_threads(process, tracking, &owner, tick);
	struct reading *readings = tick_readings(tick, index);
	/* Its CPU clock is gone, so threads that it made just before the end would be missed. */
	bool in_doubt = !totals.complete || (process->ever_threaded && tracking->tasks_were_born);
	/* A set-user-id program stops the counters. The last snapshot of the clock shows that. */
	uint64_t seen_ns = excess(process->snapshot.clock_ns, process->clock_ns);
	uint64_t unseen_ns = excess(seen_ns, totals.cpu_ns + seen_ns / 4 + CLOCK_LAG_NS);

	readings[INPUT_CPU_TIME] = reading_at_least(MAX(totals.cpu_ns, seen_ns));
	readings[INPUT_USER_TIME] = readings[INPUT_SYSTEM_TIME] =
		reading_unknown(PTOP_UNMONITORED, 0);
	if (in_doubt || unseen_ns)
		mark_unseen_time(tracking, MAX(unseen_ns, 1), readings);
}
