#include "model/totals.h"

#include <limits.h>
#include <sys/param.h>

/* Memory and the work for each sample are bounded. A row's name says where a bound was reached. */
#define MAX_NAMES 4096
#define OTHERS "(other, over 4096 names)"
/* The screen keeps totals in case they are asked for, and until then they get little memory. */
#define MAX_UNSEEN_NAMES 256
#define UNSEEN_OTHERS "(other, ended before totals were shown)"
#define MAX_LEVELS 100
#define DEEPER "(flat below 100 levels)"
#define DROPPED_BITS (1U << 20)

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

static bool may_have_dropped(const struct totals_table *table, uint64_t id)
{
	size_t bit = id % DROPPED_BITS;

	return table->dropped && table->dropped[bit / CHAR_BIT] & 1U << bit % CHAR_BIT;
}

static void note_dropped(struct totals_table *table, uint64_t id)
{
	size_t bit = id % DROPPED_BITS;

	if (!table->dropped)
		table->dropped = xcalloc(DROPPED_BITS / CHAR_BIT, 1);
	table->dropped[bit / CHAR_BIT] |= (uint8_t)(1U << bit % CHAR_BIT);
}

static uint64_t id_under(const struct rollup_node *parent, const char *name)
{
	return rollup_id(parent ? parent->id : 0, name);
}

static struct rollup_node *node_under(struct totals_table *table, const struct plan *plan,
				      struct rollup_node *parent, const char *name)
{
	uint64_t id = id_under(parent, name);
	struct rollup_node *node = rollup_find(&table->rollup, id);

	if (node)
		return node;
	char *label = parent ? xasprintf("%s > %s", parent->label, name) : xstrdup(name);

	node = rollup_node(&table->rollup, plan, id, parent, label);
	node->name_at = strlen(label) - strlen(name);
	free(label);
	/* A name that comes back lacks its earlier counts, so its sums are partial. */
	for (size_t i = 0; may_have_dropped(table, id) && i < plan_measures(plan); i++)
		node->figures.measures[i].count.status = PTOP_UNMONITORED;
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

/* Past the last level, every name goes side by side under one row. */
static struct rollup_node *within_levels(struct adding *adding, struct rollup_node *above)
{
	if (above && above->depth == MAX_LEVELS - 1)
		return node_under(&adding->totals->by_lineage, adding->plan, above, DEEPER);
	return above && above->depth > MAX_LEVELS ? above->parent : above;
}

/* A process stays under the parent that it was first seen with, and moves only with its name. */
static struct rollup_node *place(struct adding *adding, struct task *task,
				 struct rollup_node *parent)
{
	struct totals *totals = adding->totals;
	struct rollup_node *node = task->lineage;

	if (node && task->lineage_name == rollup_id(0, task->info.name))
		return node;
	struct rollup_node *above = node ? node->parent : within_levels(adding, parent);
	struct rollup_node *old_name =
		node ? rollup_find(&totals->by_name.rollup, task->lineage_name) : NULL;

	/* Its counts so far stay with the old name, but it is still one process. */
	if (node)
		node->members--;
	if (old_name && old_name->members)
		old_name->members--;
	task->lineage = node_under(&totals->by_lineage, adding->plan, above, task->info.name);
	task->lineage_name = rollup_id(0, task->info.name);
	task->lineage->members++;
	node_under(&totals->by_name, adding->plan, NULL, task->info.name)->members++;
	return task->lineage;
}

static struct rollup_node *lineage_of(struct adding *adding, struct task *task)
{
	VEC(struct task *) unplaced = { 0 };
	struct rollup_node *node = NULL;

	/* Reused pids can make a circle of parents, but no true chain is longer than the table. */
	for (; task && !task->lineage && unplaced.len < HASH_COUNT(adding->tasks);
	     task = parent_of(adding, task))
		*vec_push(&unplaced) = task;
	if (task)
		node = place(adding, task, NULL);
	while (unplaced.len)
		node = place(adding, unplaced.items[--unplaced.len], node);
	vec_free(&unplaced);
	return node;
}

static int busiest_first(const void *left, const void *right)
{
	const struct rollup_node *a = *(struct rollup_node *const *)left;
	const struct rollup_node *b = *(struct rollup_node *const *)right;
	int order = ORDER(b->figures.measures[INPUT_CPU_TIME].count.value,
			  a->figures.measures[INPUT_CPU_TIME].count.value);

	return order ? order : ORDER(a->id, b->id);
}

/* Moves the node and its ancestors back into the table. */
static void keep(struct totals_table *table, struct rollup *rest, struct rollup_node *node)
{
	for (; node && rest->nodes && rollup_find(rest, node->id); node = node->parent) {
		HASH_DEL(rest->nodes, node);
		HASH_ADD(hh, table->rollup.nodes, id, sizeof(node->id), node);
	}
}

/* The kept ancestors hold its counts already, so only the row of others gains them. */
static void drop(struct totals_table *table, const struct rollup *rest,
		 const struct rollup_node *node, const struct plan *plan, const char *label)
{
	const struct rollup_node *top = node;

	while (top->parent && rollup_find(rest, top->parent->id))
		top = top->parent;
	struct rollup_node *others = node_under(table, plan, top->parent, label);

	others->members += node->members;
	if (top == node)
		figures_add(&others->figures, &node->figures, plan, 0);
	note_dropped(table, node->id);
}

/* A full table keeps the names of this frame's processes, and the busiest of the past. */
static void make_room(struct adding *adding, struct totals_table *table)
{
	struct rollup rest = table->rollup;
	VEC(struct rollup_node *) nodes = { 0 };
	bool wanted = adding->totals->by_process.keeps_all;
	size_t most = wanted ? MAX_NAMES : MAX_UNSEEN_NAMES;

	if (HASH_COUNT(rest.nodes) <= MAX(most, table->kept + most / 4))
		return;
	table->rollup.nodes = NULL;
	for (struct rollup_node *node = rest.nodes; node; node = node->hh.next)
		*vec_push(&nodes) = node;
	vec_sort(&nodes, busiest_first);
	for (size_t i = 0; i < nodes.len && i < most / 2; i++)
		keep(table, &rest, nodes.items[i]);
	for (const struct task *task = adding->tasks; task; task = task->hh.next)
		if (task->lineage)
			keep(table, &rest,
			     table == &adding->totals->by_name
				     ? rollup_find(&rest, task->lineage_name)
				     : task->lineage);
	vec_each(node, &nodes) {
		const struct rollup_node *parent = (*node)->parent;

		if (((*node)->id == id_under(parent, OTHERS) ||
		     (*node)->id == id_under(parent, UNSEEN_OTHERS)) &&
		    !(parent && rollup_find(&rest, parent->id)))
			keep(table, &rest, *node);
	}
	for (const struct rollup_node *node = rest.nodes; node; node = node->hh.next)
		drop(table, &rest, node, adding->plan, wanted ? OTHERS : UNSEEN_OTHERS);
	table->kept = HASH_COUNT(table->rollup.nodes);
	rollup_clear(&rest);
	vec_free(&nodes);
}

/* Most processes sleep, so their time is added only when they run or the totals are shown. */
void totals_put_aside(const struct totals *totals, struct task *task)
{
	for (int i = 0; i < RESTING_KINDS; i++)
		task->rested_ns[i] += task->info.resting.threads[i] *
				      (totals->elapsed_ns - task->rested_until_ns);
	task->rested_until_ns = totals->elapsed_ns;
}

static void add_rested(struct adding *adding, const struct frame *frame, struct task *task,
		       struct figures *own)
{
	struct waits waits = { .estimated = frame->summary.waits_sampled ? BLOCKED_INPUTS : 0 };
	static const uint64_t none[RESTING_KINDS];

	totals_put_aside(adding->totals, task);
	/* This frame's figures hold its own interval. */
	task->rested_until_ns += frame->summary.interval_ns;
	if (!memcmp(task->rested_ns, none, sizeof(none)))
		return;
	struct rollup_node *named =
		node_under(&adding->totals->by_name, frame->plan, NULL, task->info.name);

	memcpy(&waits.ns[FIRST_RESTING_KIND], task->rested_ns, sizeof(task->rested_ns));
	memset(task->rested_ns, 0, sizeof(task->rested_ns));
	figures_add_waits(&named->figures, &waits);
	if (own)
		figures_add_waits(own, &waits);
	for (struct rollup_node *node = task->lineage; node; node = node->parent)
		figures_add_waits(&node->figures, &waits);
}

void totals_add(struct totals *totals, const struct frame *frame, struct task *tasks)
{
	struct adding adding = { totals, frame->plan, tasks };

	totals->by_process.keeps_all |= totals->listed;
	vec_each(row, &frame->rows) {
		bool is_process = row->kind == ROW_PROCESS;
		bool has_budget = is_process && frame->plan->inputs & BUDGET_INPUTS;

		if (has_budget && !row->figures->ran && !totals->listed)
			continue;
		/* One that ran unseen is listed even if it now sleeps, with its sums unknown. */
		bool has_gap = is_process && totals->listed && row->task->total_has_gap;

		if (!(row->figures->ran || has_budget || has_gap) ||
		    !(is_process || row->kind == ROW_OUTSIDE || row->kind == ROW_UNATTRIBUTED))
			continue;
		const char *name = row_name(row);

		rollup_add(is_process ? lineage_of(&adding, row->task->process)
				      : node_under(&totals->by_lineage, frame->plan, NULL, name),
			   row->figures, frame->plan);
		rollup_add(node_under(&totals->by_name, frame->plan, NULL, name), row->figures,
			   frame->plan);
		struct figures *own = is_process
					      ? process_totals_add(&totals->by_process, frame->plan,
								   row->task->process, row->figures)
					      : NULL;

		if (has_budget)
			add_rested(&adding, frame, row->task->process, own);
	}
	totals->elapsed_ns += frame->summary.interval_ns;
	make_room(&adding, &totals->by_name);
	make_room(&adding, &totals->by_lineage);
	process_totals_make_room(&totals->by_process, tasks);
	vec_free(&adding.by_pid);
}

static void clear_table(struct totals_table *table)
{
	rollup_clear(&table->rollup);
	free(table->dropped);
	*table = (struct totals_table){ .dropped = NULL };
}

void totals_clear(struct totals *totals, struct task *tasks)
{
	for (struct task *task = tasks; task; task = task->hh.next) {
		task->lineage = NULL;
		task->total_has_gap = false;
		task->rested_until_ns = 0;
		memset(task->rested_ns, 0, sizeof(task->rested_ns));
	}
	clear_table(&totals->by_name);
	clear_table(&totals->by_lineage);
	process_totals_clear(&totals->by_process);
	totals->elapsed_ns = 0;
}
