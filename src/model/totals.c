#include "model/totals.h"

#include <stdio.h>

#define MAX_NODES 4096
#define MAX_LABEL 1024
#define MAX_DEPTH 48
#define OTHERS "(other)"

struct living {
	pid_t pid;
	struct task *task;
};

struct adding {
	struct totals *totals;
	const struct plan *plan;
	struct task *tasks;
	VEC(struct living) by_pid; /* made only if a new process needs its parent */
};

static struct rollup_node *bounded_node(struct rollup *rollup, const struct plan *plan,
					struct rollup_node *parent, const char *name)
{
	uint64_t id = rollup_id(parent ? parent->id : 0, name);
	struct rollup_node *node = rollup_find(rollup, id);

	if (node)
		return node;
	if (HASH_COUNT(rollup->nodes) >= MAX_NODES)
		return parent ? parent
			      : rollup_node(rollup, plan, rollup_id(0, OTHERS), NULL, OTHERS);
	char label[MAX_LABEL];

	snprintf(label, sizeof(label), "%.*s%s%s", MAX_LABEL - 2 * TASK_NAME_SIZE,
		 parent ? parent->label : "", parent ? " > " : "", name);
	node = rollup_node(rollup, plan, id, parent, label);
	node->name_at = strlen(label) - strlen(name);
	return node;
}

static int compare_pids(const void *a, const void *b)
{
	return ORDER(((const struct living *)a)->pid, ((const struct living *)b)->pid);
}

static struct task *parent_of(struct adding *adding, const struct task *child)
{
	if (!adding->by_pid.len) {
		for (struct task *task = adding->tasks; task; task = task->hh.next)
			if (task->process == task)
				*vec_push(&adding->by_pid) =
					(struct living){ task->info.pid, task };
		vec_sort(&adding->by_pid, compare_pids);
	}
	struct living wanted = { .pid = child->info.ppid };
	const struct living *found =
		adding->by_pid.items ? bsearch(&wanted, adding->by_pid.items, adding->by_pid.len,
					       sizeof(wanted), compare_pids)
				     : NULL;

	return found && found->task->info.start_ns <= child->info.start_ns ? found->task : NULL;
}

/* A process stays under the parent that it was first seen with, and moves only with its name. */
static struct rollup_node *lineage_of(struct adding *adding, struct task *task, int depth)
{
	struct rollup_node *node = task->lineage;

	if (node && task->lineage_name == rollup_id(0, task->info.name))
		return node;
	struct task *parent = node || depth == MAX_DEPTH ? NULL : parent_of(adding, task);
	struct rollup_node *above = node     ? node->parent
				    : parent ? lineage_of(adding, parent, depth + 1)
					     : NULL;
	struct rollup_node *old_name =
		node ? rollup_find(&adding->totals->by_name, task->lineage_name) : NULL;

	/* Its counts so far stay with the old name, but it is still one process. */
	if (node)
		node->members--;
	if (old_name && old_name->members)
		old_name->members--;
	task->lineage =
		bounded_node(&adding->totals->by_lineage, adding->plan, above, task->info.name);
	task->lineage_name = rollup_id(0, task->info.name);
	task->lineage->members++;
	bounded_node(&adding->totals->by_name, adding->plan, NULL, task->info.name)->members++;
	return task->lineage;
}

void totals_add(struct totals *totals, const struct frame *frame, struct task *tasks)
{
	struct adding adding = { totals, frame->plan, tasks };

	totals->elapsed_ns += frame->summary.interval_ns;
	vec_each(row, &frame->rows) {
		bool is_process = row->kind == ROW_PROCESS;

		if (!row->figures->ran ||
		    !(is_process || row->kind == ROW_OUTSIDE || row->kind == ROW_UNATTRIBUTED))
			continue;
		const char *name = row_name(row);

		rollup_add(is_process ? lineage_of(&adding, row->task->process, 0)
				      : bounded_node(&totals->by_lineage, frame->plan, NULL, name),
			   row->figures, frame->plan);
		rollup_add(bounded_node(&totals->by_name, frame->plan, NULL, name), row->figures,
			   frame->plan);
	}
	vec_free(&adding.by_pid);
}

void totals_clear(struct totals *totals, struct task *tasks)
{
	for (struct task *task = tasks; task; task = task->hh.next)
		task->lineage = NULL;
	rollup_clear(&totals->by_name);
	rollup_clear(&totals->by_lineage);
	totals->elapsed_ns = 0;
}
