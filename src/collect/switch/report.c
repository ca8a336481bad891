/* From the roster to a tick. /proc is read only for what the kernel's slots do not hold. */
#include <unistd.h>

#include "collect/switch/task_table.h"

/* For what can change without a trace: a command line, or reclaimed memory. */
#define REFRESH_TICKS 8

static void refresh_stat(const struct roster *roster, struct roster_process *process)
{
	bool with_memory = roster->wants->memory || roster->wants->inspected == process->info.id;
	struct proc_stat stat;

	process->stat_is_old = !with_memory;
	process->refreshed_at = roster->ticks;
	if (!proc_read_stat(process->info.pid, 0, &stat) || stat.start_ns != process->info.start_ns)
		return;
	if (with_memory && !stat.kernel_thread)
		proc_read_resident(process->info.pid, &stat.rss_bytes);
	process->info.rss_bytes = stat.rss_bytes;
	process->info.ppid = stat.ppid;
	process->info.threads = stat.threads;
}

static bool is_inspected(const struct roster *roster, const struct roster_process *process)
{
	return roster->wants->inspected == process->info.id;
}

static void announce_process(struct roster *roster, struct roster_process *process, bool ran,
			     struct tick *tick)
{
	const struct source_wants *wants = roster->wants;
	bool inspected = is_inspected(roster, process);
	bool alive = !process->ending;
	char text[PROC_TEXT_SIZE];

	if (alive && process->stat_is_old && (wants->memory || inspected))
		refresh_stat(roster, process);
	struct task_info info = process->info;

	process->info.cmdline = NULL;
	if (alive && !process->has_cmdline &&
	    (ran || wants->all_cmdlines || inspected || info.target)) {
		process->has_cmdline = true;
		if (proc_read_cmdline(info.pid, text) && *text)
			replace_string(&info.cmdline, text);
	}
	if (wants->all_cgroups && !process->has_cgroup) {
		process->has_cgroup = true;
		replace_string(&info.cgroup,
			       alive && proc_read_cgroup(info.pid, text)
				       ? text
				       : cgroups_path_of(roster->cgroups, process->cgroup));
	}
	tick_add_task(tick, &info);
}

static void announce_thread(struct roster_thread *thread, struct tick *tick)
{
	thread->info.exited = thread->info.gone;
	if (thread->info.gone)
		thread->info.state = 'X';
	tick_add_task(tick, &thread->info);
	thread->announced = true;
}

static void add_samples(const struct roster_process *process, struct tick *tick)
{
	size_t own = tick->samples.len;

	tick_add_sample(tick, (struct sample){ ROW_PROCESS, process->info.id, NULL });
	vec_each(item, &process->threads) {
		const struct account *pending = (*item)->pending;

		if (!pending)
			continue;
		tick_add_samples(tick, (struct sample){ ROW_THREAD, (*item)->info.id },
				 pending->rows, pending->core_types);
		for (size_t type = 0; type < pending->core_types; type++)
			for (size_t input = INPUT_CPU_TIME; input < FIRST_SUMMED_INPUT; input++)
				reading_add(&tick_readings(tick, own)[input],
					    &pending->rows[type * tick->measures + input]);
	}
}

static void report_threads(struct roster_process *process, struct tick *tick)
{
	size_t kept = 0;

	vec_each(item, &process->threads) {
		struct roster_thread *thread = *item;

		thread->info.gone |= process->info.gone;
		if (thread->pending || (thread->info.gone && thread->announced))
			announce_thread(thread, tick);
		free(thread->pending);
		thread->pending = NULL;
		if (thread->info.gone)
			free(thread);
		else
			process->threads.items[kept++] = thread;
	}
	process->threads.len = kept;
}

/* Gives whether the process is still there. */
static bool report_process(struct roster *roster, struct roster_process *process, struct tick *tick)
{
	struct task_info *info = &process->info;
	bool ran = false, any_living = false;

	vec_each(thread, &process->threads) {
		ran |= (*thread)->pending != NULL;
		any_living |= !(*thread)->info.gone && (*thread)->seen_ns;
	}
	/* An exit can straddle a tick, and freeing much memory can take several. */
	info->gone = process->ending && (!any_living || !process->current || !ran);
	info->exited = info->gone || (process->ending && info->target);
	if (info->exited) {
		info->state = 'X';
		info->rss_bytes = 0;
	}
	if ((roster->ticks + info->id) % REFRESH_TICKS == 0) {
		process->has_cmdline = false;
		process->stat_is_old = true;
	}
	announce_process(roster, process, ran, tick);
	if (ran)
		add_samples(process, tick);
	report_threads(process, tick);
	process->changed = false;
	return !info->gone;
}

static void describe_process(struct roster *roster, struct roster_process *process,
			     struct tick *tick)
{
	const struct source_wants *wants = roster->wants;
	bool inspected = is_inspected(roster, process);

	if (process->changed || (process->stat_is_old && (wants->memory || inspected)) ||
	    (!process->has_cmdline && (wants->all_cmdlines || inspected)) ||
	    (!process->has_cgroup && wants->all_cgroups))
		announce_process(roster, process, false, tick);
	if (process->ending || !(wants->all_threads || inspected))
		return;
	if (!process->listed)
		roster_list_threads(roster, process);
	vec_each(thread, &process->threads)
		if (!(*thread)->announced && !(*thread)->pending)
			announce_thread(*thread, tick);
}

void roster_describe(struct roster *roster, struct tick *tick)
{
	/* One that has run since the last tick waits for the next, which has its numbers. */
	for (struct roster_process *process = roster->processes; process;
	     process = process->hh.next)
		if (!process->changed)
			describe_process(roster, process, tick);
}

static void refresh_sleeper(struct roster *roster, struct roster_process *process,
			    struct tick *tick)
{
	if (process->refreshed_at == roster->ticks)
		return;
	refresh_stat(roster, process);
	announce_process(roster, process, false, tick);
}

static bool wants_more(const struct source_wants *wants)
{
	return wants->all_threads || wants->all_cmdlines || wants->all_cgroups || wants->inspected;
}

static void refresh_sleepers(struct roster *roster, bool any_gone, struct tick *tick)
{
	const struct source_wants *wants = roster->wants;
	bool all_memory = wants->memory && wants->all_shown;
	pid_t own_pid = getpid();

	for (struct roster_process *process = roster->processes;
	     process && (any_gone || all_memory || wants_more(wants)); process = process->hh.next) {
		bool orphaned = any_gone && process->info.ppid && !process->info.target &&
				process->info.ppid != own_pid &&
				!roster_find(roster, process->info.ppid);

		if (orphaned ||
		    (all_memory && (roster->ticks + process->info.id) % REFRESH_TICKS == 0))
			refresh_sleeper(roster, process, tick);
		describe_process(roster, process, tick);
	}
	vec_each(pid, &wants->shown) {
		struct roster_process *process = wants->memory ? roster_find(roster, *pid) : NULL;

		if (process && (roster->ticks + process->info.id) % REFRESH_TICKS == 0)
			refresh_sleeper(roster, process, tick);
	}
}

void roster_report(struct roster *roster, struct tick *tick)
{
	VEC(struct roster_process *) ending = { 0 };
	bool any_gone = false;

	roster->ticks++;
	vec_each(item, &roster->changed) {
		if (!report_process(roster, *item, tick)) {
			roster_free_process(roster, *item);
			any_gone = true;
		} else if ((*item)->ending) {
			*vec_push(&ending) = *item;
		}
	}
	vec_free(&roster->changed);
	refresh_sleepers(roster, any_gone, tick);
	vec_each(process, &ending)
		roster_mark_changed(roster, *process);
	vec_free(&ending);
}

bool roster_finished(const struct roster *roster)
{
	return roster->targets->pids.len && !roster->processes;
}
