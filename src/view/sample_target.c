#include "view/sample_target.h"

#include "model/rollup.h"
#include "util/text.h"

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
			return "This total has over 1,024 processes. Press X to sample the whole machine.";
		*(request->pid ? &request->other_pids[request->other_pid_count++] : &request->pid) =
			task->info.pid;
	}
	return request->pid ? NULL : "No process of this total is running now.";
}

const char *sample_target_of(const struct frame *frame, const struct row *row,
			     struct sample_source_request *request)
{
	*request = (struct sample_source_request){ .target = SAMPLE_TASKS };
	if (row->kind == ROW_TOTAL && row->task && row->task->info.exited)
		return "That process has ended.";
	if (row->task) {
		request->descendants = row->descendants;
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
		return "This row is a sum, with no one process to inspect. Press X to sample the whole machine.";
	}
}
