#include "collect/switch/task_table.h"

#include <unistd.h>

#include "host/users.h"
#include "process/program.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/text.h"

/* Bounds the memory that a paused screen can gather. Past it, new processes are unattributed. */
#define MAX_CHANGED 200000

/* The kernel's task states. */
enum {
	INTERRUPTIBLE = 0x1,
	UNINTERRUPTIBLE = 0x2,
	STOPPED = 0x4,
	TRACED = 0x8,
	NO_LOAD = 0x400
};

static struct table_process *find_process(const struct task_table *table, pid_t pid)
{
	struct table_process *process;

	HASH_FIND(hh, table->processes, &pid, sizeof(pid), process);
	return process;
}

static void mark_changed(struct task_table *table, struct table_process *process)
{
	if (!process->changed)
		*vec_push(&table->changed) = process;
	process->changed = true;
}

static void unlist(struct task_table *table, struct table_process *process)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a current process is listed */
	HASH_DEL(table->processes, process);
	process->current = false;
}

static void free_thread(struct table_thread *thread)
{
	free(thread->pending);
	free(thread->behind);
	free(thread);
}

/* Closes the files of the process with the id `leaving`, and of those that are polled no more. */
static void close_files(struct task_table *table, uint64_t leaving)
{
	size_t kept = 0;

	vec_each(item, &table->with_files) {
		struct table_process *process = *item;

		if (process->info.id != leaving && kept < table->most_with_files &&
		    table->ticks - process->refreshed_at <= POLL_TICKS) {
			table->with_files.items[kept++] = process;
			continue;
		}
		proc_files_free(process->files);
		process->files = NULL;
	}
	table->with_files.len = kept;
}

static void free_process(struct task_table *table, struct table_process *process)
{
	if (process->current)
		unlist(table, process);
	if (process->files)
		close_files(table, process->info.id);
	vec_each(thread, &process->threads)
		free_thread(*thread);
	vec_free(&process->threads);
	sleepers_remove(&table->sleepers, &process->sleepers);
	free(process->info.cmdline);
	free(process);
}

static void retire(struct task_table *table, struct table_process *process)
{
	unlist(table, process);
	process->ending = UINT_MAX;
	mark_changed(table, process);
}

static struct table_process *add_process(struct task_table *table, pid_t pid, struct task_info info)
{
	struct table_process *process = xcalloc(1, sizeof(*process));

	process->info = info;
	process->info.id = ++*table->last_id;
	process->info.pid = process->info.tid = pid;
	process->info.user = user_name(info.uid);
	process->current = true;
	HASH_ADD(hh, table->processes, info.pid, sizeof(pid), process);
	mark_changed(table, process);
	return process;
}

static struct table_process *add_from_proc(struct task_table *table, pid_t pid)
{
	struct table_process *known = find_process(table, pid);
	struct proc_stat stat;
	uid_t uid;

	if (known || !proc_read_stat(pid, 0, &stat) || !proc_read_owner(pid, &uid) ||
	    (stat.state == 'Z' && stat.threads == 1))
		return known;
	struct task_info info = task_info_from(&stat);

	info.uid = uid;
	struct table_process *process = add_process(table, pid, info);

	process->memory_is_old =
		!stat.kernel_thread &&
		!(table->wants->memory && proc_read_resident(pid, &process->info.rss_bytes));
	return process;
}

static void find_ended_threads(struct task_table *table, struct table_process *process)
{
	vec_each(thread, &process->threads) {
		if (!file_exists("/proc/%d/task/%d", process->info.pid, (*thread)->tid)) {
			(*thread)->gone = true;
			mark_changed(table, process);
		}
	}
}

void task_table_scan(struct task_table *table)
{
	struct table_process *process, *next;
	proc_entries entries = { 0 };
	struct proc_stat stat;

	HASH_ITER(hh, table->processes, process, next)
		if (!process->ending && (!proc_read_stat(process->info.pid, 0, &stat) ||
					 stat.start_ns != process->info.start_ns))
			retire(table, process);
		else
			find_ended_threads(table, process);
	if (targets_are_all(table->targets))
		proc_list(0, &entries);
	vec_each(entry, &entries)
		add_from_proc(table, entry->id);
	vec_free(&entries);
}

void task_table_forget_waits(struct task_table *table)
{
	for (struct table_process *process = table->processes; process;
	     process = process->hh.next) {
		process->held = false;
		sleepers_remove(&table->sleepers, &process->sleepers);
		vec_each(thread, &process->threads)
			(*thread)->wait = (struct followed_wait){ .kind = WAIT_NONE };
	}
}

static void add_target(struct task_table *table, pid_t pid)
{
	struct table_process *process = pid ? add_from_proc(table, pid) : NULL;

	if (!process)
		return;
	process->info.target = true;
	table->command_start_ns = process->info.start_ns;
}

static int64_t read_boot_offset(void)
{
	char text[128];
	char *end;

	file_read_text(text, sizeof(text), "/proc/self/timens_offsets");
	const char *line = strstr(text, "boottime");
	int64_t seconds = line ? strtoll(line + strlen("boottime"), &end, 10) : 0;

	return line ? seconds * (int64_t)NS_PER_S + strtoll(end, NULL, 10) : 0;
}

void task_table_init(struct task_table *table, const struct targets *targets,
		     const struct collector_wants *wants, struct cgroups *cgroups,
		     uint64_t *last_id)
{
	*table = (struct task_table){ .targets = targets,
				      .wants = wants,
				      .cgroups = cgroups,
				      .boot_offset_ns = read_boot_offset() };
	table->last_id = last_id;
	task_table_scan(table);
	vec_each(pid, &targets->pids)
		add_target(table, *pid);
	add_target(table, targets->command);
}

void task_table_done(struct task_table *table)
{
	struct table_process *process, *next;

	vec_each(changed, &table->changed)
		if (!(*changed)->current)
			free_process(table, *changed);
	HASH_ITER(hh, table->processes, process, next)
		free_process(table, process);
	vec_free(&table->changed);
	vec_free(&table->with_files);
}

/* As /proc gives it, so that the two can be compared. */
static uint64_t proc_start(const struct task_table *table, uint64_t kernel_start_ns)
{
	uint64_t start_ns = kernel_start_ns + (uint64_t)table->boot_offset_ns;

	return start_ns - start_ns % proc_ticks_to_ns(1);
}

static bool is_descendant(const struct task_table *table, const struct switch_slot *slot,
			  uint64_t start_ns)
{
	/* ptop adopts the command's orphans. Its only other children run the programs of alerts. */
	return table->targets->command && start_ns >= table->command_start_ns &&
	       ((pid_t)slot->ppid == getpid() ? !program_is_supervisor((pid_t)slot->pid, start_ns)
					      : find_process(table, (pid_t)slot->ppid) != NULL);
}

static struct table_process *process_of_slot(struct task_table *table,
					     const struct switch_slot *slot)
{
	struct table_process *process = find_process(table, (pid_t)slot->pid);
	uint64_t start_ns = proc_start(table, slot->process_start_ns);

	if (process && process->info.start_ns == start_ns)
		return process;
	if (process)
		retire(table, process);
	if (table->changed.len >= MAX_CHANGED ||
	    !(targets_are_all(table->targets) || is_descendant(table, slot, start_ns)))
		return NULL;
	return add_process(table, (pid_t)slot->pid,
			   (struct task_info){ .start_ns = start_ns, .uid = slot->uid });
}

/* The place of the last thread with this id, or where one would go. */
static size_t place_after(const struct table_process *process, pid_t tid)
{
	size_t low = 0, high = process->threads.len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (process->threads.items[middle]->tid <= tid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct table_thread *find_or_add_thread(struct task_table *table,
					       struct table_process *process, pid_t tid,
					       uint64_t start_ns)
{
	size_t place = place_after(process, tid);
	struct table_thread *thread = place ? process->threads.items[place - 1] : NULL;

	if (thread && thread->tid == tid && thread->start_ns == start_ns)
		return thread;
	if (thread && thread->tid == tid)
		thread->gone = true;
	thread = xcalloc(1, sizeof(*thread));
	*thread = (struct table_thread){
		.process = process, .id = ++*table->last_id, .start_ns = start_ns, .tid = tid
	};
	vec_push(&process->threads);
	memmove(&process->threads.items[place + 1], &process->threads.items[place],
		(process->threads.len - 1 - place) * sizeof(thread));
	process->threads.items[place] = thread;
	return thread;
}

static void list_threads(struct task_table *table, struct table_process *process)
{
	proc_entries entries = { 0 };
	struct proc_stat stat;

	proc_list(process->info.pid, &entries);
	vec_each(entry, &entries) {
		if (!proc_read_stat(process->info.pid, entry->id, &stat) || stat.state == 'Z')
			continue;
		struct table_thread *thread =
			find_or_add_thread(table, process, entry->id, stat.start_ns);

		if (thread->seen_ns)
			continue;
		text_copy(thread->name, sizeof(thread->name), stat.name);
		thread->state = stat.state;
		thread->cpu = (uint16_t)stat.cpu;
	}
	vec_free(&entries);
	process->listed = true;
}

static struct table_thread *released_thread_in(const struct table_process *process,
					       const struct switch_slot *slot, uint64_t start_ns)
{
	vec_each(thread, &process->threads)
		if ((*thread)->kernel_tid == slot->kernel_tid && (*thread)->start_ns == start_ns)
			return *thread;
	return NULL;
}

/* Finds a task that ran after it was reaped. That is rare, and it is nearly always in `changed`. */
static struct table_thread *find_released(const struct task_table *table,
					  const struct switch_slot *slot)
{
	uint64_t start_ns = proc_start(table, slot->start_ns);
	struct table_thread *thread = NULL;

	for (size_t i = table->changed.len; !thread && i--;)
		thread = released_thread_in(table->changed.items[i], slot, start_ns);
	for (const struct table_process *process = table->processes; !thread && process;
	     process = process->hh.next)
		thread = released_thread_in(process, slot, start_ns);
	return thread;
}

static char state_letter(uint32_t state)
{
	if (state & (STOPPED | TRACED))
		return state & STOPPED ? 'T' : 't';
	if (state & UNINTERRUPTIBLE)
		return state & NO_LOAD ? 'I' : 'D';
	return state ? 'S' : 'R';
}

static void take_name(struct task_info *info, const char *name, bool kernel_thread)
{
	char text[SWITCH_NAME_SIZE];

	text_copy(text, sizeof(text), name);
	/* /proc has longer names for kernel threads. */
	if (!kernel_thread || !text_after(info->name, text))
		text_copy(info->name, sizeof(info->name), text);
	info->kernel_thread = kernel_thread;
}

/* The slot of a mere wake-up is on the waker's CPU. */
static int cpu_of(const struct switch_slot *slot)
{
	return (int)(slot->time_ns || !slot->changed_ns ? slot->cpu : slot->wait_cpu);
}

static void update_process(struct table_process *process, const struct table_thread *thread,
			   const struct switch_slot *slot)
{
	struct task_info *info = &process->info;
	bool kernel_thread = slot->flags & SLOT_KERNEL_THREAD;

	if (slot->flags & SLOT_LAST_OF_PROCESS && !process->ending)
		process->ending = 1;
	if (slot->closed_ns < process->seen_ns)
		return;
	process->seen_ns = slot->closed_ns;
	process->departed_ns = slot->departed_ns;
	process->has_cgroup &= process->cgroup == slot->cgroup;
	process->cgroup = slot->cgroup;
	if (info->uid != slot->uid)
		info->user = user_name(slot->uid);
	info->uid = slot->uid;
	info->cpu = cpu_of(slot);
	info->threads = slot->threads ? slot->threads : 1;
	if (!(slot->flags & SLOT_RELEASED))
		info->ppid = (pid_t)slot->ppid;
	if (thread->tid == info->pid || !info->state)
		info->state = thread->state;
	if (thread->tid == info->pid && !(slot->flags & SLOT_DEAD && !process->ending))
		take_name(info, slot->name, kernel_thread);
	else if (!*info->name)
		take_name(info, slot->process_name, kernel_thread);
}

struct table_thread *task_table_take_slot(struct task_table *table, const struct switch_slot *slot)
{
	struct table_process *process = slot->pid ? process_of_slot(table, slot) : NULL;
	struct table_thread *thread =
		process                       ? find_or_add_thread(table, process, (pid_t)slot->tid,
								   proc_start(table, slot->start_ns))
		: slot->flags & SLOT_RELEASED ? find_released(table, slot)
					      : NULL;

	if (!thread)
		return NULL;
	thread->kernel_tid = slot->kernel_tid;
	uint32_t memory_mark = hash_words(&slot->memory_mark, sizeof(slot->memory_mark));

	thread->process->memory_is_old |= thread->memory_mark != memory_mark;
	thread->memory_mark = memory_mark;
	if (slot->closed_ns >= thread->seen_ns) {
		thread->seen_ns = slot->closed_ns;
		thread->total_ns = slot->flags & SLOT_SURVEYED ? 0 : slot->total_ns;
		thread->gone = slot->flags & SLOT_DEAD;
		thread->cpu = (uint16_t)cpu_of(slot);
		thread->state = state_letter(slot->state);
		memcpy(thread->name, slot->name, sizeof(thread->name) - 1);
	}
	update_process(thread->process, thread, slot);
	mark_changed(table, thread->process);
	return thread;
}

bool task_table_take_exec(struct task_table *table, const struct switch_exec *exec)
{
	struct table_process *process = find_process(table, (pid_t)exec->pid);
	char text[SWITCH_CMDLINE_SIZE + 1] = "";
	size_t length = exec->length < SWITCH_CMDLINE_SIZE ? exec->length : SWITCH_CMDLINE_SIZE;

	if (!process || process->info.start_ns != proc_start(table, exec->process_start_ns))
		return false;
	while (length && !exec->cmdline[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		text[i] = (char)(exec->cmdline[i] ? exec->cmdline[i] : ' ');
	replace_string(&process->info.cmdline, text);
	process->has_cmdline = false; /* if it lives on, /proc has the whole line */
	mark_changed(table, process);
	return true;
}

/* The rest makes a tick from the table. It reads /proc only for what the slots do not hold. */

static void refresh_memory(struct task_table *table, struct table_process *process)
{
	bool is_polled =
		process->refreshed_at && table->ticks - process->refreshed_at <= POLL_TICKS;

	process->memory_is_old = false;
	process->refreshed_at = table->ticks;
	if (process->info.kernel_thread)
		return;
	if (is_polled && !process->files && table->with_files.len < table->most_with_files) {
		process->files = proc_files_new();
		*vec_push(&table->with_files) = process;
	}
	proc_read_process_resident(process->files, process->info.pid, &process->info.rss_bytes);
}

static void refresh_parent(struct table_process *process)
{
	struct proc_stat stat;

	if (proc_read_stat(process->info.pid, 0, &stat) && stat.start_ns == process->info.start_ns)
		process->info.ppid = stat.ppid;
}

static void announce_process(struct task_table *table, struct table_process *process, bool ran,
			     struct tick *tick)
{
	const struct collector_wants *wants = table->wants;
	bool inspected = wants->inspected == process->info.id;
	bool alive = !process->ending;
	char text[PROC_TEXT_SIZE];

	if (alive && process->memory_is_old && (wants->memory || inspected))
		refresh_memory(table, process);
	struct task_info info = process->info;

	process->info.cmdline = NULL;
	if (alive && !process->has_cmdline &&
	    (ran || wants->all_cmdlines || inspected || info.target)) {
		process->has_cmdline = true;
		if (!info.kernel_thread &&
		    proc_read_process_cmdline(process->files, info.pid, text) && *text)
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
	const struct task_info *process = &thread->process->info;
	struct task_info info = {
		.id = thread->id,
		.process_id = process->id,
		.pid = process->pid,
		.tid = thread->tid,
		.cpu = thread->cpu,
		.start_ns = thread->start_ns,
		.state = (char)(thread->gone ? 'X' : thread->state),
		.kernel_thread = process->kernel_thread,
		.exited = thread->gone,
		.gone = thread->gone,
	};

	/* A kernel thread is a process of its own, whose name may be longer. */
	text_copy(info.name, sizeof(info.name),
		  process->kernel_thread ? process->name : thread->name);
	if (thread->behind)
		text_copy(info.behind, sizeof(info.behind), thread->behind);
	resting_count(&info.resting, thread->rests_in);
	tick_add_task(tick, &info);
	thread->announced = true;
}

static void add_samples(const struct table_process *process, struct tick *tick)
{
	size_t own = tick->samples.len;
	struct waits rested = { 0 };

	waits_add_resting(&rested, &process->unsampled, tick->summary.interval_ns);
	waits_to_readings(
		&rested,
		tick_add_sample(tick, (struct sample){ ROW_PROCESS, process->info.id, NULL }));
	vec_each(item, &process->threads) {
		const struct account *pending = (*item)->pending;

		if (!pending)
			continue;
		tick_add_samples(tick, (struct sample){ ROW_THREAD, (*item)->id }, pending->rows,
				 pending->core_types);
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

		thread->gone |= process->info.gone;
		if (thread->pending || (thread->announced && (thread->gone || thread->restated)))
			announce_thread(thread, tick);
		free(thread->pending);
		thread->pending = NULL;
		thread->total_ns = 0;
		if (thread->gone)
			free_thread(thread);
		else
			process->threads.items[kept++] = thread;
	}
	process->threads.len = kept;
}

/* If all of a process's threads have just run, their slots save reading its clock. */
static bool sum_total_time(const struct table_process *process, uint64_t *total_ns)
{
	*total_ns = process->departed_ns;
	vec_each(thread, &process->threads) {
		if (!(*thread)->total_ns || (*thread)->gone)
			return false;
		*total_ns += (*thread)->total_ns;
	}
	return process->threads.len == process->info.threads;
}

/* Gives whether the process is still there. */
static bool report_process(struct task_table *table, struct table_process *process,
			   struct tick *tick)
{
	struct task_info *info = &process->info;
	bool ran = false, any_living = false;

	vec_each(thread, &process->threads) {
		ran |= (*thread)->pending != NULL;
		any_living |= !(*thread)->gone && (*thread)->seen_ns;
	}
	/* An exit can straddle a tick, and freeing much memory can take several. */
	info->gone = process->ending && (!any_living || !process->current || !ran);
	info->exited = info->gone || (process->ending && info->target);
	if (info->exited) {
		info->state = 'X';
		info->rss_bytes = 0;
	}
	if ((table->ticks + info->id) % POLL_TICKS == 0) {
		process->has_cmdline = false;
		process->memory_is_old = true;
	}
	announce_process(table, process, ran, tick);
	struct task_info *announced = &tick->tasks.items[tick->tasks.len - 1];

	announced->has_total = ran && !process->ending && !tick->summary.some_unseen &&
			       table->wants->fields & FIELD_BIT(FIELD_TOTAL_TIME) &&
			       sum_total_time(process, &announced->total_ns);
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
	bool inspected = wants->inspected == process->info.id;

	if (process->changed || (process->memory_is_old && (wants->memory || inspected)) ||
	    (!process->has_cmdline && (wants->all_cmdlines || inspected)) ||
	    (!process->has_cgroup && wants->all_cgroups))
		announce_process(table, process, false, tick);
	if (process->ending || !(wants->all_threads || inspected))
		return;
	if (!process->listed)
		list_threads(table, process);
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
	uint64_t before = process->info.rss_bytes;

	refresh_memory(table, process);
	if (process->info.rss_bytes != before)
		announce_process(table, process, false, tick);
}

static bool wants_more(const struct collector_wants *wants)
{
	return wants->all_threads || wants->all_cmdlines || wants->all_cgroups || wants->inspected;
}

/* A sleeper that has been described needs nothing more until something else is wanted. */
static bool wants_have_changed(struct task_table *table)
{
	const struct collector_wants *wants = table->wants;
	struct details_wanted before = table->wanted;

	table->wanted =
		(struct details_wanted){ wants->inspected, wants->all_threads, wants->all_cmdlines,
					 wants->all_cgroups, wants->memory };
	return wants->inspected != before.inspected || wants->all_threads > before.threads ||
	       wants->all_cmdlines > before.cmdlines || wants->all_cgroups > before.cgroups ||
	       wants->memory > before.memory;
}

static void refresh_sleepers(struct task_table *table, bool any_gone, struct tick *tick)
{
	const struct collector_wants *wants = table->wants;
	bool all_memory = wants->memory && wants->all_shown;
	bool visits_all =
		(wants_have_changed(table) && wants_more(wants)) || any_gone || all_memory;
	pid_t own_pid = any_gone ? getpid() : 0;

	for (struct table_process *process = table->processes; process && visits_all;
	     process = process->hh.next) {
		bool orphaned = any_gone && process->info.ppid && !process->info.target &&
				process->info.ppid != own_pid &&
				!find_process(table, process->info.ppid);

		if (orphaned) {
			refresh_parent(process);
			announce_process(table, process, false, tick);
		}
		if (all_memory && (table->ticks + process->info.id) % POLL_TICKS == 0)
			refresh_sleeper(table, process, tick);
		describe_process(table, process, tick);
	}
	vec_each(pid, &wants->shown) {
		struct table_process *process = wants->memory ? find_process(table, *pid) : NULL;

		if (process && (table->ticks + process->info.id) % POLL_TICKS == 0)
			refresh_sleeper(table, process, tick);
	}
}

void task_table_report(struct task_table *table, struct tick *tick)
{
	VEC(struct table_process *) unsettled = { 0 };
	bool any_gone = false;

	table->ticks++;
	vec_each(item, &table->changed) {
		if (!report_process(table, *item, tick)) {
			free_process(table, *item);
			any_gone = true;
			continue;
		}
		if (wants_more(table->wants))
			describe_process(table, *item, tick);
		if ((*item)->ending || (*item)->held)
			*vec_push(&unsettled) = *item;
	}
	vec_free(&table->changed);
	refresh_sleepers(table, any_gone, tick);
	if (table->ticks % POLL_TICKS == 0)
		close_files(table, 0);
	vec_each(process, &unsettled)
		mark_changed(table, *process);
	vec_free(&unsettled);
}

bool task_table_finished(const struct task_table *table)
{
	return table->targets->pids.len && !table->processes;
}
