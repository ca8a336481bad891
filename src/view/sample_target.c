#include "view/sample_target.h"

#include <sys/param.h>

#include "model/rollup.h"
#include "util/text.h"

/* A process counts as asleep if its descendants ran this many times longer, and so much at all. */
#define SLEEPER_RATIO 10
#define LEAST_PERCENT 5

/* A total by name has the name's id, and a total by subtree is in its processes' lineage. */
static bool is_in_total(const struct task *task, const struct rollup_node *total)
{
	const struct rollup_node *node = task->lineage;

	while (node && node != total)
		node = node->parent;
	return node || (!total->parent && !strcmp(task->info.name, total->label));
}

static const char *list_processes(const struct frame *frame, const struct rollup_node *total,
				  struct sample_source_request *request)
{
	for (const struct task *task = frame->tasks; task; task = task->hh.next) {
		if (task->process != task || task->info.exited || !is_in_total(task, total))
			continue;
		if (request->other_pid_count == MOST_OTHER_PIDS)
			return "This total has over 1,024 processes. Press a to sample the whole machine.";
		*(request->pid ? &request->other_pids[request->other_pid_count++] : &request->pid) =
			task->info.pid;
	}
	return request->pid ? NULL : "No process of this total is running now.";
}

const char *sample_target_of(const struct frame *frame, const struct row *row,
			     struct sample_source_request *request)
{
	*request = (struct sample_source_request){ .target = SAMPLE_TASKS };
	if (row->task) {
		request->pid = row->task->info.pid;
		request->tid = row->kind == ROW_THREAD ? row->task->info.tid : 0;
		return NULL;
	}
	switch (row->kind) {
	case ROW_CPU:
		request->target = SAMPLE_CPU;
		request->cpu = row->cpu;
		return NULL;
	case ROW_CGROUP:
		request->target = SAMPLE_CGROUP;
		text_copy(request->cgroup, sizeof(request->cgroup), row->sum->label);
		return NULL;
	case ROW_TOTAL:
		return list_processes(frame, row->sum, request);
	default:
		return "This row is a sum, with no one process to inspect. Press a to sample the whole machine.";
	}
}

struct relative {
	pid_t pid, ppid;
	uint64_t cpu_ns;
};

typedef VEC(struct relative) relatives;

static int compare_pids(const void *a, const void *b)
{
	return ORDER(((const struct relative *)a)->pid, ((const struct relative *)b)->pid);
}

/* Reused pids can make a circle of parents, but no true chain is longer than the list. */
static bool descends_from(const relatives *all, const struct relative *process, pid_t ancestor)
{
	for (size_t steps = 0; process && steps < all->len; steps++) {
		if (process->ppid == ancestor)
			return true;
		process = bsearch(&(struct relative){ process->ppid }, all->items, all->len,
				  sizeof(*process), compare_pids);
	}
	return false;
}

struct busy_descendants descendants_of_sleeper(const struct frame *frame, pid_t pid)
{
	struct busy_descendants busy = { 0 };
	uint64_t own_ns = 0, their_ns = 0;
	relatives all = { 0 };

	for (const struct task *task = frame->tasks; task; task = task->hh.next)
		if (task->process == task && !task->info.exited)
			*vec_push(&all) = (struct relative){
				task->info.pid, task->info.ppid,
				task->figures ? task->figures->measures[INPUT_CPU_TIME].count.value
					      : 0
			};
	vec_sort(&all, compare_pids);
	vec_each(process, &all) {
		if (process->pid == pid) {
			own_ns = process->cpu_ns;
		} else if (process->cpu_ns && descends_from(&all, process, pid)) {
			their_ns += process->cpu_ns;
			busy.processes++;
		}
	}
	vec_free(&all);
	busy.percent = 100 * (double)their_ns / (double)MAX(frame->summary.interval_ns, 1);
	return their_ns > SLEEPER_RATIO * own_ns && busy.percent >= LEAST_PERCENT
		       ? busy
		       : (struct busy_descendants){ 0 };
}
