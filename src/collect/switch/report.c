/* From the task table to a tick. /proc is read only for what the kernel's slots do not hold. */
#include <unistd.h>

#include "collect/switch/task_table.h"

/* For what can change without a trace: a command line, or reclaimed memory. */
#define REFRESH_TICKS 8

static void refresh_stat(const struct task_table *table, struct table_process *process)
{
	bool with_memory = table->wants->memory || table->wants->inspected == process->info.id;
	struct proc_stat stat;

	process->stat_is_old = !with_memory;
	process->refreshed_at = table->ticks;
	if (!proc_read_stat(process->info.pid, 0, &stat) || stat.start_ns != process->info.start_ns)
		return;
	if (with_memory && !stat.kernel_thread)
		proc_read_resident(process->info.pid, &stat.rss_bytes);
	process->info.rss_bytes = stat.rss_bytes;
	process->info.ppid = stat.ppid;
	process->info.threads = stat.threads;
}

static bool is_inspected(const struct task_table *table, const struct table_process *process)
{
	return table->wants->inspected == process->info.id;
}

static void announce_process(struct task_table *table, struct table_process *process, bool ran,
			     struct tick *tick)
{
	const struct collector_wants *wants = table->wants;
	bool inspected = is_inspected(table, process);
	bool alive = !process->ending;
	char text[PROC_TEXT_SIZE];

	if (alive && process->stat_is_old && (wants->memory || inspected))
		refresh_stat(table, process);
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
				       : cgroups_path_of(table->cgroups, process->cgroup));
	}
	tick_add_task(tick, &info);
}

static void announce_thread(struct table_thread *thread, struct tick *tick)
{
	thread->info.exited = thread->info.gone;
	if (thread->info.gone)
		thread->info.state = 'X';
	tick_add_task(tick, &thread->info);
	thread->announced = true;
}

static void add_samples(const struct table_process *process, struct tick *tick)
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

static void report_threads(struct table_process *process, struct tick *tick)
{
	size_t kept = 0;

	vec_each(item, &process->threads) {
		struct table_thread *thread = *item;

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
static bool report_process(struct task_table *table, struct table_process *process,
			   struct tick *tick)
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
	if ((table->ticks + info->id) % REFRESH_TICKS == 0) {
		process->has_cmdline = false;
		process->stat_is_old = true;
	}
	announce_process(table, process, ran, tick);
	if (ran)
		add_samples(process, tick);
	report_threads(process, tick);
	process->changed = false;
	return !info->gone;
}

static void describe_process(struct task_table *table, struct table_process *process,
			     struct tick *tick)
{
	const struct collector_wants *wants = table->wants;
	bool inspected = is_inspected(table, process);

	if (process->changed || (process->stat_is_old && (wants->memory || inspected)) ||
	    (!process->has_cmdline && (wants->all_cmdlines || inspected)) ||
	    (!process->has_cgroup && wants->all_cgroups))
		announce_process(table, process, false, tick);
	if (process->ending || !(wants->all_threads || inspected))
		return;
	if (!process->listed)
		task_table_list_threads(table, process);
	vec_each(thread, &process->threads)
		if (!(*thread)->announced && !(*thread)->pending)
			announce_thread(*thread, tick);
}

void task_table_describe(struct task_table *table, struct tick *tick)
{
	/* One that has run since the last tick waits for the next, which has its numbers. */
	for (struct table_process *process = table->processes; process; process = process->hh.next)
		if (!process->changed)
			describe_process(table, process, tick);
}

static void refresh_sleeper(struct task_table *table, struct table_process *process,
			    struct tick *tick)
{
	if (process->refreshed_at == table->ticks)
		return;
	refresh_stat(table, process);
	announce_process(table, process, false, tick);
}

static bool wants_more(const struct collector_wants *wants)
{
	return wants->all_threads || wants->all_cmdlines || wants->all_cgroups || wants->inspected;
}

static void refresh_sleepers(struct task_table *table, bool any_gone, struct tick *tick)
{
	const struct collector_wants *wants = table->wants;
	bool all_memory = wants->memory && wants->all_shown;
	pid_t own_pid = getpid();

	for (struct table_process *process = table->processes;
	     process && (any_gone || all_memory || wants_more(wants)); process = process->hh.next) {
		bool orphaned = any_gone && process->info.ppid && !process->info.target &&
				process->info.ppid != own_pid &&
				!task_table_find(table, process->info.ppid);

		if (orphaned ||
		    (all_memory && (table->ticks + process->info.id) % REFRESH_TICKS == 0))
			refresh_sleeper(table, process, tick);
		describe_process(table, process, tick);
	}
	vec_each(pid, &wants->shown) {
		struct table_process *process = wants->memory ? task_table_find(table, *pid) : NULL;

		if (process && (table->ticks + process->info.id) % REFRESH_TICKS == 0)
			refresh_sleeper(table, process, tick);
	}
}

void task_table_report(struct task_table *table, struct tick *tick)
{
	VEC(struct table_process *) ending = { 0 };
	bool any_gone = false;

	table->ticks++;
	vec_each(item, &table->changed) {
		if (!report_process(table, *item, tick)) {
			task_table_free_process(table, *item);
			any_gone = true;
		} else if ((*item)->ending) {
			*vec_push(&ending) = *item;
		}
	}
	vec_free(&table->changed);
	refresh_sleepers(table, any_gone, tick);
	vec_each(process, &ending)
		task_table_mark_changed(table, *process);
	vec_free(&ending);
}

bool task_table_finished(const struct task_table *table)
{
	return table->targets->pids.len && !table->processes;
}
