#include "model/process_totals.h"

#include <sys/param.h>

#include "model/totals.h"

/* A full table is cut to half of this. */
#define MAX_PROCESSES 4096
#define MAX_PROCESSES_UNSHOWN 128

struct process_total {
	uint64_t id;
	uint64_t lineage_id; /* Its row in the totals by ancestry may be dropped, so this is no
				pointer. */
	struct task task;    /* a copy, which outlasts the process */
	struct figures figures;
	bool is_over; /* The process has ended, or has taken another name. */
	UT_hash_handle hh;
};

static void describe(struct process_total *total, const struct task *process)
{
	struct task_info *info = &total->task.info;
	char *cmdline = info->cmdline;

	if (process->info.cmdline && (!cmdline || strcmp(cmdline, process->info.cmdline) != 0))
		replace_string(&cmdline, process->info.cmdline);
	*info = process->info;
	info->cmdline = cmdline;
	info->cgroup = NULL;
}

static struct process_total *find(const struct process_totals *totals, uint64_t id)
{
	struct process_total *total;

	HASH_FIND(hh, totals->table, &id, sizeof(id), total);
	return total;
}

struct figures *process_totals_add(struct process_totals *totals, const struct plan *plan,
				   struct task *process, const struct figures *figures)
{
	uint64_t id = rollup_id(process->info.id, process->info.name);
	struct process_total *total = find(totals, id);

	if (!total && !totals->keeps_all && !figures->active) {
		process->total_has_gap = true;
		return NULL;
	}
	if (!total) {
		total = xcalloc(1, sizeof(*total));
		total->id = id;
		total->task.process = &total->task;
		total->task.lineage_name = process->lineage_name;
		figures_init(&total->figures, plan, SCOPE_TASK);
		for (size_t i = 0; process->total_has_gap && i < plan_measures(plan); i++)
			total->figures.measures[i].count.status = PTOP_UNMONITORED;
		process->total_has_gap = false;
		HASH_ADD(hh, totals->table, id, sizeof(id), total);
	}
	total->lineage_id = process->lineage->id;
	total->is_over = process->info.gone;
	describe(total, process);
	figures_add(&total->figures, figures, plan, 0);
	return &total->figures;
}

static struct task *process_of(const struct process_total *total, const struct task *tasks)
{
	struct task *process;

	HASH_FIND(hh, tasks, &total->task.info.id, sizeof(uint64_t), process);
	return process;
}

static void free_total(struct process_total *total)
{
	figures_done(&total->figures);
	free(total->task.info.cmdline);
	free(total);
}

static int busiest_first(const void *left, const void *right)
{
	const struct process_total *a = *(struct process_total *const *)left;
	const struct process_total *b = *(struct process_total *const *)right;
	int order = ORDER(b->figures.measures[INPUT_CPU_TIME].count.value,
			  a->figures.measures[INPUT_CPU_TIME].count.value);

	return order ? order : ORDER(a->id, b->id);
}

/* Brings the description up to date, which a process that sleeps or dies asleep does not do. */
static void follow(struct process_total *total, const struct task *tasks)
{
	const struct task *process = total->is_over ? NULL : process_of(total, tasks);

	total->is_over = !process || process->lineage_name != total->task.lineage_name;
	if (total->is_over)
		total->task.info.exited = true;
	else if (!strcmp(process->info.name, total->task.info.name))
		describe(total, process);
}

void process_totals_make_room(struct process_totals *totals, struct task *tasks)
{
	size_t most = totals->keeps_all ? MAX_PROCESSES : MAX_PROCESSES_UNSHOWN;
	VEC(struct process_total *) sorted = { 0 };

	if (HASH_COUNT(totals->table) <= MAX(most, totals->kept + most / 4))
		return;
	for (struct process_total *total = totals->table; total; total = total->hh.next)
		*vec_push(&sorted) = total;
	vec_sort(&sorted, busiest_first);
	for (size_t i = most / 2; i < sorted.len; i++) {
		struct process_total *total = sorted.items[i];
		struct task *process = process_of(total, tasks);

		follow(total, tasks);
		if (!total->is_over && totals->keeps_all)
			continue;
		if (process)
			process->total_has_gap = true;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(totals->table, total);
		free_total(total);
	}
	totals->kept = HASH_COUNT(totals->table);
	vec_free(&sorted);
}

void process_totals_clear(struct process_totals *totals)
{
	struct process_total *total = totals->table;

	HASH_CLEAR(hh, totals->table);
	for (struct process_total *next; total; total = next) {
		next = total->hh.next;
		free_total(total);
	}
	totals->kept = 0;
}

static bool belongs_to(const struct process_total *process, const struct rollup_node *total,
		       const struct totals *totals)
{
	if (rollup_find(&totals->by_name.rollup, total->id) == total)
		return process->task.lineage_name == total->id;
	const struct rollup_node *node =
		rollup_find(&totals->by_lineage.rollup, process->lineage_id);

	while (node && node != total)
		node = node->parent;
	return node;
}

/* The metrics are worked out only here, since most totals are never opened. */
void process_totals_list(const struct frame *frame, const struct rollup_node *total, row_list *rows)
{
	const struct totals *totals = frame->run_totals;

	for (struct process_total *process = totals->by_process.table; process;
	     process = process->hh.next) {
		if (total && !belongs_to(process, total, totals))
			continue;
		follow(process, frame->tasks);
		frame_finish_figures(frame, &process->figures, false, frame->totals_ns);
		*vec_push(rows) =
			(struct row){ ROW_TOTAL, &process->task, .figures = &process->figures };
	}
}
