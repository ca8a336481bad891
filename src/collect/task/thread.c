#include "collect/task/thread.h"

#include <errno.h>
#include <sys/param.h>

#include "collect/task/thread_state.h"
#include "util/clock.h"
#include "util/text.h"

#define ALL_INPUTS (INPUT_BIT(INPUT_COUNT) - 1)

static bool read_cpu_time(struct thread *thread, const struct tracking *tracking)
{
	struct proc_stat stat;

	if (tracking->has_schedstat)
		return proc_read_turns(thread->files, thread->pid, thread->tid, &thread->cpu_ns,
				       &thread->run_delay_ns, &thread->turns);
	if (!proc_read_stat(thread->pid, thread->tid, &stat))
		return false;
	thread->cpu_ns = stat.user_ns + stat.system_ns;
	return true;
}

struct thread *thread_new(struct tracking *tracking, pid_t pid, pid_t tid, bool may_be_new)
{
	struct thread found = { .pid = pid, .tid = tid };

	if (!proc_read_stat(pid, tid, &found.stat) || !read_cpu_time(&found, tracking))
		return NULL;
	struct thread *thread = xcalloc(1, sizeof(*thread));

	*thread = found;
	thread->stat_cpu_ns = found.cpu_ns;
	thread->id = ++*tracking->last_id;
	/* Start times are rounded down to a tick. */
	thread->is_new =
		may_be_new && found.stat.start_ns + 2 * CLOCK_LAG_NS >= tracking->interval_start_ns;
	thread->known = thread->is_new ? ALL_INPUTS : 0;
	/* It was born ready, and had never slept. */
	thread->wait.kind = thread->is_new ? WAIT_CPU : WAIT_NONE;
	return thread;
}

void thread_detach(struct thread *thread, struct tracking *tracking)
{
	if (thread->groups)
		tracking->descriptors -= thread->groups->descriptors;
	target_groups_close(thread->groups);
	thread->groups = NULL;
	thread->unwatched_ns = 0;
}

void thread_keep_files(struct thread *thread, struct tracking *tracking, bool wanted)
{
	size_t others = tracking->threads_with_files - (thread->files != NULL);
	bool keep = wanted && others < tracking->most_with_files;

	if (keep && !thread->files)
		thread->files = proc_files_new();
	if (!keep && thread->files) {
		proc_files_free(thread->files);
		thread->files = NULL;
	}
	tracking->threads_with_files = others + keep;
}

void thread_free(struct thread *thread, struct tracking *tracking)
{
	thread_keep_files(thread, tracking, false);
	thread_detach(thread, tracking);
	free(thread);
}

/* The stat file counts in clock ticks, so reading it after half of one would tell little. */
static bool has_current_times(const struct thread *thread)
{
	return !thread->stat_is_old ||
	       thread->cpu_ns - thread->stat_cpu_ns < proc_ticks_to_ns(1) / 2;
}

/* Gives the inputs that it could read. */
static unsigned read_totals(const struct thread *thread, const struct tracking *tracking,
			    uint64_t *totals, char *state)
{
	unsigned needed = tracking->set->plan->inputs;
	unsigned read = INPUT_BIT(INPUT_CPU_TIME) | (has_current_times(thread) ? TIME_INPUTS : 0);

	totals[INPUT_CPU_TIME] = thread->cpu_ns;
	totals[INPUT_USER_TIME] = thread->stat.user_ns;
	totals[INPUT_SYSTEM_TIME] = thread->stat.system_ns;
	totals[INPUT_RUN_DELAY] = thread->run_delay_ns;
	if (tracking->has_schedstat)
		read |= INPUT_BIT(INPUT_RUN_DELAY);
	if (needed & SWITCH_INPUTS && proc_read_status(thread->files, thread->pid, thread->tid,
						       &totals[INPUT_VOLUNTARY_SWITCHES],
						       &totals[INPUT_FORCED_SWITCHES], state))
		read |= SWITCH_INPUTS;
	if (needed & INPUT_BIT(INPUT_MIGRATIONS) &&
	    proc_read_migrations(thread->pid, thread->tid, &totals[INPUT_MIGRATIONS]))
		read |= INPUT_BIT(INPUT_MIGRATIONS);
	return read;
}

void thread_take_baseline(struct thread *thread, const struct tracking *tracking)
{
	uint64_t totals[INPUT_COUNT] = { 0 };
	char state;
	unsigned read = read_totals(thread, tracking, totals, &state);

	if (!(thread->known & INPUT_BIT(INPUT_RUN_DELAY)))
		thread->earlier_turns = thread->turns;
	for (int input = 0; input < INPUT_COUNT; input++)
		if (read & ~thread->known & INPUT_BIT(input))
			thread->totals[input] = totals[input];
	thread->known |= read;
}

/* `state` is its letter, or 0 if that has not just been read. */
static enum wait_kind read_wait(struct thread *thread, const struct tracking *tracking, char state)
{
	if (!state && !tracking_has_budget(tracking) && thread_refresh(thread))
		state = thread->stat.state;
	if (state == 'R')
		return WAIT_CPU;
	return tracking_has_budget(tracking)
		       ? thread_state_read(thread->pid, thread->tid, &thread->wait.hidden)
		       : WAIT_UNKNOWN;
}

static uint64_t read_sleeps(const struct thread *thread, enum wait_kind kind)
{
	uint64_t voluntary, forced;
	char state;

	return kind == WAIT_CPU && proc_read_status(thread->files, thread->pid, thread->tid,
						    &voluntary, &forced, &state)
		       ? voluntary
		       : UINT64_MAX;
}

void thread_find_wait(struct thread *thread, const struct tracking *tracking)
{
	if (thread->wait.kind != WAIT_NONE || thread->is_new || !tracking_has_waits(tracking))
		return;
	thread->wait.kind = read_wait(thread, tracking, 0);
	thread->wait.sleeps = read_sleeps(thread, thread->wait.kind);
	thread->ran_last_time |= thread_is_held(thread);
	thread->announced &= !tracking_has_budget(tracking);
}

static bool has_baseline(const struct thread *thread)
{
	return thread->known & INPUT_BIT(INPUT_CPU_TIME);
}

bool thread_needs_sample(const struct thread *thread, const struct tracking *tracking)
{
	/* Without schedstat, CPU times are too coarse to prove that a thread slept. */
	return thread->dead || thread->is_new || thread_is_held(thread) || !has_baseline(thread) ||
	       !tracking->has_schedstat || thread->cpu_ns != thread->totals[INPUT_CPU_TIME];
}

bool thread_refresh(struct thread *thread)
{
	struct proc_stat stat;

	if (!proc_read_stat(thread->pid, thread->tid, &stat) ||
	    stat.start_ns != thread->stat.start_ns)
		return false;
	thread->stat = stat;
	thread->stat_cpu_ns = thread->cpu_ns;
	thread->stat_is_old = false;
	return true;
}

void thread_measure(struct thread *thread, const struct tracking *tracking, bool shown)
{
	uint64_t before = thread->cpu_ns;

	thread->dead = !read_cpu_time(thread, tracking) || thread->cpu_ns < before;
	if (thread->dead || !thread_needs_sample(thread, tracking))
		return;
	thread->stat_is_old = true;
	if (shown || (tracking->set->plan->inputs & TIME_INPUTS && !has_current_times(thread)))
		thread->dead = !thread_refresh(thread);
}

void thread_announce(struct thread *thread, uint64_t process_id, struct tick *tick)
{
	struct task_info info = task_info_from(&thread->stat);

	info.id = thread->id;
	info.process_id = process_id;
	info.pid = thread->pid;
	info.tid = thread->tid;
	info.gone = thread->dead;
	info.exited = thread->dead || info.state == 'Z';
	if (info.gone)
		info.state = 'X';
	else
		resting_count(&info.resting, thread->wait.kind);
	tick_add_task(tick, &info);
	thread->announced = true;
}

/*
 * Executing a set-user-id program, or exec in another thread, stops a thread's counters with no
 * error. Gives the time that they have missed, or 0 if they seem to work.
 */
static uint64_t time_missed(const struct thread *thread, const struct process_state *owner,
			    uint64_t ran_ns, uint64_t counted_ns)
{
	uint64_t missed = excess(ran_ns, counted_ns + thread->unwatched_ns);
	uint64_t tolerance = UINT64_MAX;

	if (!counted_ns)
		tolerance = thread->counted_last_time ? CLOCK_LAG_NS : 0;
	else if (owner->changed_user)
		tolerance = NS_PER_MS / 2 + ran_ns / 50;
	else if (owner->renamed)
		tolerance = CLOCK_LAG_NS + ran_ns / 4; /* counters stop during context switches */
	return missed > tolerance ? missed : 0;
}

/* Gives the time that the counters covered. */
static uint64_t sample_counters(struct thread *thread, struct tracking *tracking,
				const struct process_state *owner, uint64_t ran_ns,
				struct reading *readings)
{
	size_t count = tracking->set->plan->counters.len;

	/* A thread that was only held up has done nothing that a counter could miss. */
	if (!thread->groups && !ran_ns && has_baseline(thread) && !thread->is_new &&
	    !thread->dead && tracking->has_schedstat)
		return 0;
	if (!thread->groups) {
		counter_set_unknown(tracking->set, owner->denied ? PTOP_DENIED : PTOP_UNMONITORED,
				    ran_ns, readings);
		return 0;
	}
	bool sound = target_groups_read(thread->groups, readings);
	uint64_t counted_ns = counter_set_time(tracking->set, readings);
	uint64_t missed =
		tracking->has_schedstat ? time_missed(thread, owner, ran_ns, counted_ns) : 0;

	for (size_t i = 0; i < count; i++) {
		if (readings[i].status == PTOP_EXACT)
			readings[i].unwatched += thread->unwatched_ns + missed;
		else if (readings[i].status != PTOP_NOT_SUPPORTED)
			readings[i].unwatched = ran_ns;
	}
	thread->counted_last_time = counted_ns;
	if (!sound || missed)
		thread_detach(thread, tracking);
	return counted_ns;
}

/* Gives the letter of its state, if that came with the inputs, or 0. */
static char sample_inputs(struct thread *thread, const struct tracking *tracking, uint64_t ran_ns,
			  struct reading *readings)
{
	uint64_t totals[INPUT_COUNT] = { 0 };
	char state = (char)(thread->stat_is_old ? 0 : thread->stat.state);
	unsigned read = thread->dead ? 0 : read_totals(thread, tracking, totals, &state);
	/* The model marks the others in every task's row, so their readings stay empty. */
	unsigned of_tasks =
		tick_inputs(tracking->set->plan) & ~(INPUT_BIT(INPUT_STEAL_TIME) | CGROUP_INPUTS);

	for (int input = INPUT_CPU_TIME; input < INPUT_COUNT; input++) {
		if (read & thread->known & INPUT_BIT(input) &&
		    totals[input] >= thread->totals[input])
			readings[input] =
				reading_whole(totals[input] - thread->totals[input], ran_ns);
		else if (of_tasks & INPUT_BIT(input))
			readings[input] = reading_unknown(PTOP_UNMONITORED, ran_ns);
		thread->totals[input] = totals[input];
	}
	thread->known = read;
	return state;
}

static void find_throttling(const struct thread *thread, const struct tracking *tracking,
			    uint64_t interval_ns, struct waits *waits)
{
	struct reading reading =
		quotas_throttled(tracking->quotas, thread->pid, waits->ns[WAIT_CPU], interval_ns);
	struct count count = count_from_reading(&reading);

	waits->throttled_ns = MIN(count.value, waits->ns[WAIT_CPU]);
	waits->throttling_unknown = !status_has_number(count.status);
	if (waits->throttled_ns)
		waits->estimated |= INPUT_BIT(INPUT_THROTTLED_TIME);
}

/* Replaces the kernel's run delay, which holds only waits that have ended, and adds the others. */
static struct waits sample_waits(struct thread *thread, const struct tracking *tracking, char state,
				 uint64_t interval_ns, struct reading *readings)
{
	struct wait_evidence evidence = {
		.lived_ns = interval_ns,
		.interval_ns = interval_ns,
		.cpu_ns = readings[INPUT_CPU_TIME].raw,
		.delay_ns = readings[INPUT_RUN_DELAY].raw,
		.turns = thread->turns - thread->earlier_turns,
		.kind = thread->dead ? WAIT_NONE : read_wait(thread, tracking, state),
	};

	if (thread->is_new)
		evidence.lived_ns =
			MIN(excess(clock_ns(CLOCK_BOOTTIME), thread->stat.start_ns), interval_ns);
	evidence.sleeps = thread->known & SWITCH_INPUTS ? thread->totals[INPUT_VOLUNTARY_SWITCHES]
							: read_sleeps(thread, evidence.kind);
	/* ptop cannot see itself blocked, but knows that it waits only for its timer and for keys.
	 */
	if (thread->tid == tracking->own_pid)
		wait_estimate_note(&thread->wait, WAIT_SLEEP);
	struct waits waits = wait_estimate_close(&thread->wait, &evidence);

	thread->earlier_turns = thread->turns;
	thread->woke = false;
	thread->often_blocked =
		thread->is_new || (evidence.turns > 1 && evidence.cpu_ns + waits.ns[WAIT_CPU] <
								 interval_ns - interval_ns / 50);
	if (readings[INPUT_RUN_DELAY].status != PTOP_EXACT) {
		thread->wait.advance_ns = 0;
		thread->often_blocked = true;
		return (struct waits){ .ns[WAIT_UNKNOWN] = interval_ns };
	}
	if (tracking_has_budget(tracking))
		find_throttling(thread, tracking, interval_ns, &waits);
	waits_to_readings(&waits, readings);
	return waits;
}

struct thread_account thread_sample(struct thread *thread, struct tracking *tracking,
				    const struct process_state *owner, struct tick *tick)
{
	size_t core_types = tracking->set->core_types;
	struct reading *readings = xcalloc(core_types * tick->measures, sizeof(*readings));
	bool measured = has_baseline(thread) && !thread->dead;
	uint64_t unwatched_ns = thread->unwatched_ns;
	bool had_groups = thread->groups;
	struct thread_account account = {
		.cpu_ns = measured ? thread->cpu_ns - thread->totals[INPUT_CPU_TIME] : 0,
		.complete = measured || had_groups,
	};
	uint64_t counted_ns =
		sample_counters(thread, tracking, owner, account.cpu_ns, readings + INPUT_COUNT);

	if (!measured)
		account.cpu_ns = counted_ns + unwatched_ns;
	/* Without a baseline, the thread's total CPU time is the best guess at how busy it is. */
	thread->recent_cpu_ns +=
		has_baseline(thread) ? account.cpu_ns : MIN(thread->cpu_ns / 1000, NS_PER_MS);
	char state = sample_inputs(thread, tracking, account.cpu_ns, readings);

	if (tracking_has_waits(tracking))
		account.waits =
			sample_waits(thread, tracking, state, tick->summary.interval_ns, readings);
	/* Counters stop during context switches, so their time is only a lower bound. */
	if (!measured && had_groups)
		readings[INPUT_CPU_TIME] = reading_at_least(account.cpu_ns);
	tick_add_samples(tick, (struct sample){ ROW_THREAD, thread->id }, readings, core_types);
	free(readings);
	thread_announce(thread, owner->process_id, tick);
	thread->unwatched_ns = 0;
	thread->is_new = false;
	thread->wants_groups = !thread->groups && !thread->dead && thread->stat.state != 'Z';
	return account;
}

int thread_attach(struct thread *thread, struct tracking *tracking, bool at_exec)
{
	struct group_target target = { .pid = thread->tid,
				       .cpu = ANY_CPU,
				       .enable_on_exec = at_exec };
	struct target_groups *groups = target_groups_open(tracking->set, target);
	struct thread now = *thread;
	int error = groups->error;

	/* Read after the open, this also shows that the id still belongs to the same process. */
	if (!read_cpu_time(&now, tracking))
		error = ESRCH;
	if (error && (groups->descriptors == residency_descriptors(groups->residency) ||
		      status_of_open_error(error) == PTOP_UNMONITORED)) {
		target_groups_close(groups);
		return error;
	}
	thread->groups = groups;
	tracking->descriptors += groups->descriptors;
	thread->unwatched_ns = at_exec ? 0 : excess(now.cpu_ns, thread->totals[INPUT_CPU_TIME]);
	/* Its clock may not show it yet, but a thread has run by the time it is found. */
	if (thread->is_new && !thread->unwatched_ns)
		thread->unwatched_ns = 1;
	thread->wants_groups = false;
	thread->counted_last_time = false;
	return 0;
}
