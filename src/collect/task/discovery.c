#include "collect/task/discovery.h"

#include <unistd.h>

#include "collect/task/births.h"
#include "process/program.h"

/* A look that would have to try more ids than this leaves them to the next tick. */
#define MAX_IDS_FOR_A_LOOK 256
#define MOST_SNAPSHOTS 32
/* A process can also become visible later, or be restored with an id of its own choice. */
#define SEARCHES_FOR_A_LISTING 32

struct ignored_process {
	struct proc_entry entry;
	bool present;
	UT_hash_handle hh;
};

struct process *discovery_find(const struct followed_tasks *tasks, pid_t pid)
{
	struct process *process;

	HASH_FIND(hh, tasks->processes, &pid, sizeof(pid), process);
	return process;
}

struct process *discovery_add(struct followed_tasks *tasks, pid_t pid, bool may_be_new)
{
	struct process *process = process_new(&tasks->tracking, pid, may_be_new);

	if (process)
		HASH_ADD(hh, tasks->processes, pid, sizeof(pid), process);
	return process;
}

/* ptop adopts the command's orphans, so its children are descendants too, unless an alert's. */
static bool is_descendant(const struct followed_tasks *tasks, pid_t pid, uint64_t not_before_ns)
{
	struct proc_stat stat;

	for (int depth = 0; depth < 4096 && proc_read_stat(pid, 0, &stat); depth++) {
		if (stat.start_ns < not_before_ns)
			return false;
		if (stat.ppid == getpid())
			return !program_is_supervisor(pid, stat.start_ns);
		if (discovery_find(tasks, stat.ppid))
			return true;
		pid = stat.ppid;
		if (pid <= 1)
			break;
	}
	return false;
}

static bool belongs(const struct followed_tasks *tasks, pid_t pid)
{
	const struct process *command = discovery_find(tasks, tasks->targets->command);

	return targets_are_all(tasks->targets) ||
	       (command && pid != getpid() && is_descendant(tasks, pid, command->stat.start_ns));
}

static void forget_ignored(struct followed_tasks *tasks)
{
	struct ignored_process *process, *next;

	HASH_ITER(hh, tasks->ignored, process, next) {
		bool present = process->present;

		process->present = false;
		if (present)
			continue;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(tasks->ignored, process);
		free(process);
	}
}

static void consider(struct followed_tasks *tasks, const struct proc_entry *entry, bool may_be_new)
{
	struct ignored_process *process;

	HASH_FIND(hh, tasks->ignored, &entry->id, sizeof(entry->id), process);
	if (!process || process->entry.inode != entry->inode) {
		if (belongs(tasks, entry->id) && discovery_add(tasks, entry->id, may_be_new))
			return;
		if (!process) {
			process = xcalloc(1, sizeof(*process));
			process->entry.id = entry->id;
			HASH_ADD(hh, tasks->ignored, entry.id, sizeof(entry->id), process);
		}
		process->entry.inode = entry->inode;
	}
	process->present = true;
}

void discovery_scan(struct followed_tasks *tasks, bool may_be_new)
{
	if (tasks->targets->pids.len)
		return;
	proc_list(0, &tasks->entries);
	vec_each(entry, &tasks->entries)
		if (!discovery_find(tasks, entry->id))
			consider(tasks, entry, may_be_new);
	forget_ignored(tasks);
}

/*
 * Ids are handed out in order, and trying one costs less than listing a process. A task has its id
 * before it can be found, so each id is tried in two searches.
 */
void discovery_find_new(struct followed_tasks *tasks, uint64_t born)
{
	pid_t from = tasks->found_up_to[0], last = births_last_pid();
	size_t known = HASH_COUNT(tasks->processes);
	bool in_order = from && from <= tasks->found_up_to[1] && tasks->found_up_to[1] <= last;

	tasks->found_up_to[0] = tasks->found_up_to[1];
	tasks->found_up_to[1] = last;
	if (!targets_are_all(tasks->targets) || !in_order || born > known ||
	    (size_t)(last - from) > known || ++tasks->searches % SEARCHES_FOR_A_LISTING == 0) {
		discovery_scan(tasks, true);
		return;
	}
	for (pid_t pid = from + 1; pid <= last; pid++)
		if (!discovery_find(tasks, pid))
			discovery_add(tasks, pid, true);
}

void discovery_done(struct followed_tasks *tasks)
{
	forget_ignored(tasks);
	vec_free(&tasks->entries);
}

static void attach_new_task(struct followed_tasks *tasks, pid_t tid)
{
	pid_t pid = proc_process_of(tid);
	struct process *process = discovery_find(tasks, pid);

	if (!process && pid && belongs(tasks, pid))
		process = discovery_add(tasks, pid, true);
	struct thread *thread = process && process->listed
					? process_add_thread(process, &tasks->tracking, tid)
					: NULL;

	if (thread)
		budget_attach(&tasks->budget, process, thread, &tasks->tracking, false);
}

/* A child is often found before its exec, and may end before the tick. */
static bool refresh_new_processes(struct followed_tasks *tasks)
{
	char cmdline[PROC_TEXT_SIZE];
	bool any = false;

	for (struct process *process = tasks->processes; process; process = process->hh.next) {
		uint64_t clock_ns;

		if (process->announced || !proc_cpu_clock(process->pid, &clock_ns) ||
		    (process->early_cmdline && clock_ns == process->next_clock_ns))
			continue;
		struct process now = *process;

		process->next_clock_ns = clock_ns;
		if (!process_refresh(&now) || process_has_exited(&now) ||
		    !proc_read_cmdline(process->pid, cmdline) || !*cmdline)
			continue;
		any |= !process->early_cmdline || strcmp(cmdline, process->early_cmdline) != 0;
		process->stat = now.stat;
		replace_string(&process->early_cmdline, cmdline);
		vec_each(thread, &process->threads)
			if ((*thread)->tid == process->pid)
				memcpy((*thread)->stat.name, now.stat.name, sizeof(now.stat.name));
	}
	return any;
}

bool discovery_look(struct followed_tasks *tasks)
{
	/* Ids are handed out in order, so the new tasks lie between two looks' last ids. */
	pid_t earlier = tasks->last_pid;
	size_t descriptors = tasks->tracking.descriptors;

	tasks->last_pid = births_last_pid();
	if (earlier && tasks->last_pid - earlier <= MAX_IDS_FOR_A_LOOK)
		for (pid_t tid = earlier + 1; tid <= tasks->last_pid; tid++)
			attach_new_task(tasks, tid);
	for (struct process *process = tasks->processes;
	     process && HASH_COUNT(tasks->processes) <= MOST_SNAPSHOTS; process = process->hh.next)
		if (process->announced || process->target)
			process_snapshot(process);
	return refresh_new_processes(tasks) || descriptors != tasks->tracking.descriptors;
}
