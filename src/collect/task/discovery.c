#include "collect/task/discovery.h"

#include <unistd.h>

#include "collect/task/births.h"

/* A look that would have to try more ids than this leaves them to the next tick. */
#define MAX_IDS_FOR_A_LOOK 256
#define MOST_TO_GLIMPSE 32

struct stranger {
	struct proc_entry entry;
	bool present;
	UT_hash_handle hh;
};

struct process *discovery_find(const struct followed_tasks *engine, pid_t pid)
{
	struct process *process;

	HASH_FIND(hh, engine->processes, &pid, sizeof(pid), process);
	return process;
}

struct process *discovery_add(struct followed_tasks *engine, pid_t pid, bool may_be_new)
{
	struct process *process = process_new(&engine->tracking, pid, may_be_new);

	if (process)
		HASH_ADD(hh, engine->processes, pid, sizeof(pid), process);
	return process;
}

/* ptop adopts the command's orphans, so its own children are descendants too. */
static bool is_descendant(const struct followed_tasks *engine, pid_t pid, uint64_t not_before_ns)
{
	struct proc_stat stat;

	for (int depth = 0; depth < 4096 && proc_read_stat(pid, 0, &stat); depth++) {
		if (stat.start_ns < not_before_ns)
			return false;
		if (stat.ppid == getpid() || discovery_find(engine, stat.ppid))
			return true;
		pid = stat.ppid;
		if (pid <= 1)
			break;
	}
	return false;
}

static bool belongs(const struct followed_tasks *engine, pid_t pid)
{
	const struct process *command = discovery_find(engine, engine->targets->command);

	return targets_are_all(engine->targets) ||
	       (command && pid != getpid() && is_descendant(engine, pid, command->stat.start_ns));
}

static void forget_strangers(struct followed_tasks *engine)
{
	struct stranger *stranger, *next;

	HASH_ITER(hh, engine->strangers, stranger, next) {
		bool present = stranger->present;

		stranger->present = false;
		if (present)
			continue;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(engine->strangers, stranger);
		free(stranger);
	}
}

static void consider(struct followed_tasks *engine, const struct proc_entry *entry, bool may_be_new)
{
	struct stranger *stranger;

	HASH_FIND(hh, engine->strangers, &entry->id, sizeof(entry->id), stranger);
	if (!stranger || stranger->entry.inode != entry->inode) {
		if (belongs(engine, entry->id) && discovery_add(engine, entry->id, may_be_new))
			return;
		if (!stranger) {
			stranger = xcalloc(1, sizeof(*stranger));
			stranger->entry.id = entry->id;
			HASH_ADD(hh, engine->strangers, entry.id, sizeof(entry->id), stranger);
		}
		stranger->entry.inode = entry->inode;
	}
	stranger->present = true;
}

void discovery_scan(struct followed_tasks *engine, bool may_be_new)
{
	if (engine->targets->pids.len)
		return;
	proc_list(0, &engine->entries);
	vec_each(entry, &engine->entries)
		if (!discovery_find(engine, entry->id))
			consider(engine, entry, may_be_new);
	forget_strangers(engine);
}

void discovery_done(struct followed_tasks *engine)
{
	forget_strangers(engine);
	vec_free(&engine->entries);
}

static void attach_new_task(struct followed_tasks *engine, pid_t tid)
{
	pid_t pid = proc_process_of(tid);
	struct process *process = discovery_find(engine, pid);

	if (!process && pid && belongs(engine, pid))
		process = discovery_add(engine, pid, true);
	struct thread *thread = process && process->listed
					? process_add_thread(process, &engine->tracking, tid)
					: NULL;

	if (thread)
		budget_attach(&engine->budget, process, thread, &engine->tracking, false);
}

/* A child is often found before its exec, and may end before the tick. */
static bool refresh_newborns(struct followed_tasks *engine)
{
	char cmdline[PROC_TEXT_SIZE];
	bool any = false;

	for (struct process *process = engine->processes; process; process = process->hh.next) {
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

bool discovery_look(struct followed_tasks *engine)
{
	/* Ids are handed out in order, so the new tasks lie between two looks' last ids. */
	pid_t earlier = engine->last_pid;
	size_t descriptors = engine->tracking.descriptors;

	engine->last_pid = births_last_pid();
	if (earlier && engine->last_pid - earlier <= MAX_IDS_FOR_A_LOOK)
		for (pid_t tid = earlier + 1; tid <= engine->last_pid; tid++)
			attach_new_task(engine, tid);
	for (struct process *process = engine->processes;
	     process && HASH_COUNT(engine->processes) <= MOST_TO_GLIMPSE;
	     process = process->hh.next)
		if (process->announced || process->target)
			process_glimpse(process);
	return refresh_newborns(engine) || descriptors != engine->tracking.descriptors;
}
