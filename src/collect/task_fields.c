#include "collect/task_fields.h"

#include <errno.h>
#include <sys/resource.h>

#include "model/model.h"

#define READ_FIELDS (FIELD_BIT(FIELD_NICE) | FIELD_BIT(FIELD_TOTAL_TIME))

static bool has_row(const struct task_info *info, const struct collector_wants *wants)
{
	return !info->gone &&
	       (!info->process_id || wants->all_threads || info->process_id == wants->inspected);
}

/* On Linux each thread has its own nice value, and a process's is its first thread's. */
static bool read_nice(pid_t tid, int8_t *nice)
{
	errno = 0;
	*nice = (int8_t)getpriority(PRIO_PROCESS, (id_t)tid);
	return !errno;
}

static bool read_total(const struct task_info *info, uint64_t *total_ns)
{
	struct proc_stat stat;
	uint64_t run_delay_ns;

	if (!info->process_id)
		return proc_cpu_clock(info->pid, total_ns);
	/* A kernel that keeps no statistics of the scheduler has no such file, or zeros in it. */
	if (proc_read_schedstat(info->pid, info->tid, total_ns, &run_delay_ns) && *total_ns)
		return true;
	if (!proc_read_stat(info->pid, info->tid, &stat))
		return false;
	*total_ns = stat.user_ns + stat.system_ns;
	return true;
}

static void describe_again(task_list *again, const struct task *task, const struct tick *tick)
{
	if (task->info.id <= tick->last_dropped_id)
		return;
	struct task_info *info = vec_push(again);

	*info = task->info;
	info->cmdline = info->cgroup = NULL;
	info->has_total = false;
}

static void find_unread(task_list *again, const struct collector_wants *wants,
			const struct tick *tick)
{
	for (const struct task *task = model_tasks(wants->model); task; task = task->hh.next)
		if (has_row(&task->info, wants) &&
		    (wants->fields & FIELD_BIT(FIELD_NICE) || !task->info.has_total))
			describe_again(again, task, tick);
}

/* A task can be reniced in its sleep, and nothing else would show that. */
static void find_reniced(task_list *again, const struct collector_wants *wants,
			 const struct tick *tick)
{
	vec_each(id, &wants->shown_tasks) {
		const struct task *task = model_task(wants->model, *id);
		int8_t nice;

		if (task && has_row(&task->info, wants) && read_nice(task->info.tid, &nice) &&
		    nice != task->info.nice)
			describe_again(again, task, tick);
	}
}

/* The engines leave most command lines unread, but the screen tells namesakes apart by them. */
static void find_cmdlines(task_list *again, const struct collector_wants *wants,
			  const struct tick *tick)
{
	vec_each(id, &wants->shown_tasks) {
		const struct task *task = model_task(wants->model, *id);
		const struct task *process = task ? task->process : NULL;
		size_t count = again->len;
		char text[PROC_TEXT_SIZE];
		struct proc_stat stat;

		/* Reading a command line can block behind a thread that is stuck in the kernel. */
		if (process && !process->info.cmdline && !process->info.gone &&
		    !process->info.kernel_thread && process->info.state != 'D')
			describe_again(again, process, tick);
		if (again->len == count)
			continue;
		bool is_read = proc_read_cmdline(process->info.pid, text) &&
			       proc_read_stat(process->info.pid, 0, &stat) &&
			       stat.start_ns == process->info.start_ns;

		again->items[count].cmdline = xstrdup(is_read ? text : "");
	}
}

/* The engine's description of the same task is newer, so it has to come later. */
static void put_first(struct tick *tick, const task_list *again)
{
	size_t size = sizeof(*again->items), later = tick->tasks.len;

	vec_extend(&tick->tasks, again->len);
	memmove(tick->tasks.items + again->len, tick->tasks.items, later * size);
	memcpy(tick->tasks.items, again->items, again->len * size);
}

void task_fields_fill(struct task_fields *last, const struct collector_wants *wants,
		      struct tick *tick)
{
	unsigned wanted = wants->fields & READ_FIELDS;
	bool wants_more = wanted & ~last->fields || wants->all_threads > last->all_threads ||
			  (wants->inspected && wants->inspected != last->inspected);
	task_list again = { 0 };

	*last = (struct task_fields){ wanted, wants->all_threads, wants->inspected };
	if (wants->model && wants->lacks_cmdlines)
		find_cmdlines(&again, wants, tick);
	if (wants->model && wanted && wants_more)
		find_unread(&again, wants, tick);
	else if (wants->model && wanted & FIELD_BIT(FIELD_NICE))
		find_reniced(&again, wants, tick);
	if (again.len)
		put_first(tick, &again);
	vec_free(&again);
	if (!wanted)
		return;
	vec_each(info, &tick->tasks) {
		if (!has_row(info, wants))
			continue;
		info->has_nice =
			wanted & FIELD_BIT(FIELD_NICE) && read_nice(info->tid, &info->nice);
		info->has_total = wanted & FIELD_BIT(FIELD_TOTAL_TIME) &&
				  (info->has_total || read_total(info, &info->total_ns));
	}
}
