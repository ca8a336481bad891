#include "view/listing.h"

#include "model/process_totals.h"
#include "util/text.h"
#include "view/budget.h"
#include "view/members.h"
#include "view/search.h"

#define MAX_DRAWN_DEPTH 63

static bool lists_single_totals(const struct view_options *options)
{
	return options->scope == SCOPE_TASK && options->totals == TOTALS_BY_PROCESS;
}

static bool is_of_tasks_view(const struct row *row, const struct view_options *options)
{
	bool folding = options->fold_exited && !*options->cgroup;

	if (row->task && row->task->process->folded && folding)
		return false;
	switch (row->kind) {
	case ROW_PROCESS:
		return !options->threads || options->tree;
	case ROW_THREAD:
		return options->threads && row->task &&
		       (!options->tree || row->task->process->info.threads > 1);
	case ROW_EXITED:
		return folding && (!options->one_user || row->sum->uid == options->user);
	case ROW_IDLE:
	case ROW_OUTSIDE:
	case ROW_UNATTRIBUTED:
		return !options->one_user && !*options->cgroup;
	default:
		return false;
	}
}

static bool is_of_view(const struct row *row, const struct view_options *options)
{
	if (options->scope == SCOPE_CPU)
		return row_is_of_cpus(row) &&
		       (!options->one_socket || row->socket == options->socket);
	if (options->cgroups)
		return row->kind == ROW_CGROUP && (row->figures->ran || !options->hide_idle);
	return options->totals ? row->kind == ROW_TOTAL : is_of_tasks_view(row, options);
}

static bool is_within_cgroup(const char *path, const char *top)
{
	const char *rest = path ? text_after(path, top) : NULL;

	return rest && (!*rest || *rest == '/' || !strcmp(top, "/"));
}

static bool is_shown(const struct row *row, const struct view_options *options)
{
	const struct task_info *process = row->task ? &row->task->process->info : NULL;

	if (options->process_id)
		return process && process->id == options->process_id;
	if (!options->members_of && !is_of_view(row, options))
		return false;
	if (process && ((options->hide_idle && !row->figures->ran && !process->target) ||
			(options->hide_kernel && process->kernel_thread) ||
			(options->one_user && process->uid != options->user) ||
			(*options->cgroup && !is_within_cgroup(process->cgroup, options->cgroup))))
		return false;
	return !*options->filter || row_is_of_cpus(row) || row_matches(row, options->filter);
}

static const refs *planned_columns(const struct plan *plan, const struct view_options *options)
{
	unsigned list = options->scope == SCOPE_CPU ? SCOPE_CPU
			: options->cgroups          ? COLUMNS_OF_CGROUPS
			: options->process_id       ? COLUMNS_OF_THREADS
						    : options->scope;

	return plan_columns(plan, list);
}

/* Sums omit the fields of a single task. Totals over the run add CPU time and cycles. */
static void choose_sum_columns(refs *columns, const struct frame *frame,
			       const struct view_options *options)
{
	const struct plan *plan = frame->plan;
	const refs *planned = planned_columns(plan, options);

	if (!options->cgroups) {
		*vec_push(columns) = field_ref(FIELD_PROCESSES);
		*vec_push(columns) = (struct ref){ REF_INPUT, INPUT_CPU_TIME };
	}
	for (size_t i = 0; !options->cgroups && i < plan->counters.len; i++)
		if (!strcmp(plan->counters.items[i].name, "cycles") &&
		    !refs_hold(planned, (struct ref){ REF_COUNTER, i }) &&
		    frame->counters[SCOPE_TASK].items[i].status == PTOP_EXACT)
			*vec_push(columns) = (struct ref){ REF_COUNTER, i };
	vec_each(column, planned)
		if (column->kind != REF_FIELD || column->index == FIELD_COVERAGE ||
		    column_is_budget(*column))
			*vec_push(columns) = *column;
	*vec_push(columns) = field_ref(options->cgroups ? FIELD_CGROUP : FIELD_COMMAND);
}

/* Waits and storage belong to no one CPU, and most fields describe a task only as it is now. */
static void choose_member_columns(refs *columns, const struct plan *plan, enum row_kind parent)
{
	unsigned unknown =
		parent == ROW_CPU ? WAIT_INPUTS | BYTE_INPUTS | INPUT_BIT(INPUT_MIGRATIONS) : 0;
	bool *left_out = xcalloc(plan->metrics.len, sizeof(*left_out));

	for (size_t i = 0; i < plan->metrics.len; i++)
		vec_each(operand, &plan->metrics.items[i].value.operands[SCOPE_TASK])
			left_out[i] |= operand->kind == REF_METRIC
					       ? left_out[operand->index]
					       : operand->kind == REF_INPUT &&
							 unknown & INPUT_BIT(operand->index);
	*vec_push(columns) = field_ref(FIELD_PID);
	if (parent == ROW_CPU)
		*vec_push(columns) = field_ref(FIELD_TID);
	*vec_push(columns) = field_ref(FIELD_USER);
	if (parent == ROW_TOTAL)
		*vec_push(columns) = (struct ref){ REF_INPUT, INPUT_CPU_TIME };
	vec_each(column, plan_columns(plan, SCOPE_TASK))
		if (column->kind == REF_METRIC  ? !left_out[column->index]
		    : column->kind == REF_FIELD ? column->index == FIELD_COVERAGE
						: !refs_hold(columns, *column))
			*vec_push(columns) = *column;
	free(left_out);
}

/* Sockets have the CPUs' figures, and those of the header that say most about a socket. */
static void choose_socket_columns(refs *columns, const struct frame *frame)
{
	static const int headlines[] = { HEADLINE_IPC, HEADLINE_WATTS, HEADLINE_MEMORY_READ,
					 HEADLINE_MEMORY_WRITE };
	const struct plan *plan = frame->plan;

	*vec_push(columns) = field_ref(FIELD_SOCKET_ID);
	vec_each(column, &plan->columns[SCOPE_CPU])
		if (column->kind != REF_FIELD || column->index == FIELD_COVERAGE)
			*vec_push(columns) = *column;
	for (size_t i = 0; plan->headline_scope == SCOPE_CPU && i < ARRAY_LEN(headlines); i++) {
		struct ref column = plan->headlines[headlines[i]];

		if (!refs_hold(columns, column) &&
		    figures_value(frame->totals[SCOPE_CPU], plan, column).status < PTOP_UNRELIABLE)
			*vec_push(columns) = column;
	}
}

static void choose_columns(refs *columns, const struct frame *frame,
			   const struct view_options *options)
{
	const refs *planned = planned_columns(frame->plan, options);
	struct ref tid = field_ref(FIELD_TID);
	struct ref core_type = field_ref(FIELD_CORE_TYPE);
	bool has_core_types = frame->rows.len && frame->rows.items[0].core_type;
	bool threads = options->scope == SCOPE_TASK && (options->threads || options->process_id);

	columns->len = 0;
	if (options->sockets) {
		choose_socket_columns(columns, frame);
		return;
	}
	if (options->members_of) {
		choose_member_columns(columns, frame->plan, options->members_kind);
		*vec_push(columns) =
			field_ref(options->full_command ? FIELD_CMDLINE : FIELD_COMMAND);
		return;
	}
	if (lists_single_totals(options)) {
		choose_member_columns(columns, frame->plan, ROW_TOTAL);
		*vec_push(columns) = field_ref(FIELD_CMDLINE);
		return;
	}
	if (options->scope == SCOPE_TASK && (options->cgroups || options->totals)) {
		choose_sum_columns(columns, frame, options);
		return;
	}
	vec_each(column, planned) {
		bool is_pid = ref_equal(*column, field_ref(FIELD_PID));

		if (options->full_command && column_is_command(*column))
			*vec_push(columns) = field_ref(FIELD_CMDLINE);
		else if (!options->process_id ||
			 !(is_pid || ref_equal(*column, field_ref(FIELD_USER))))
			*vec_push(columns) = *column;
		if (is_pid && threads && !refs_hold(planned, tid))
			*vec_push(columns) = tid;
	}
	if (options->scope == SCOPE_CPU && has_core_types && !refs_hold(columns, core_type))
		refs_insert(columns, columns->len > 0, core_type);
}

static struct ref find_column(const struct listing *listing, const struct plan *plan,
			      const char *name)
{
	vec_each(column, &listing->columns)
		if (text_iequal(name, plan_name_of(plan, *column)))
			return *column;
	vec_each(column, &listing->columns)
		if (plan_column_has_title(plan, *column, name))
			return *column;
	return field_find(name) < 0 ? (struct ref){ REF_NONE, 0 }
				    : field_ref((enum field)field_find(name));
}

static void choose_sort(struct listing *listing, const struct plan *plan,
			const struct view_options *options)
{
	struct ref sort = *options->sort ? find_column(listing, plan, options->sort)
					 : (struct ref){ REF_NONE, 0 };

	if (sort.kind == REF_NONE && options->scope == SCOPE_TASK &&
	    refs_hold(&listing->columns, field_ref(FIELD_BUDGET)))
		sort = field_ref(FIELD_BUDGET);
	if (sort.kind == REF_NONE)
		sort = find_column(listing, plan,
				   options->sockets              ? "socket_id"
				   : options->scope == SCOPE_CPU ? "cpu_id"
								 : "cpu");
	if (sort.kind == REF_NONE)
		sort = (struct ref){ REF_INPUT, INPUT_CPU_TIME };
	bool is_amount = sort.kind != REF_FIELD || sort.index == FIELD_RSS ||
			 sort.index == FIELD_THREADS || sort.index == FIELD_PROCESSES ||
			 sort.index == FIELD_BUDGET || sort.index == FIELD_TOTAL_TIME ||
			 sort.index == FIELD_MEMORY_SHARE;

	listing->sort = sort;
	listing->descending = is_amount != options->reversed;
}

struct node {
	const struct row *row;
	struct node *parent, *first_child, *next_sibling;
	uint64_t id; /* a process's pid, or a sum's id */
	UT_hash_handle hh;
};

static struct node *find_parent(struct node *parents, const struct row *row)
{
	struct node *parent;

	if (row->sum && row->sum->parent) {
		HASH_FIND(hh, parents, &row->sum->parent->id, sizeof(uint64_t), parent);
		return parent;
	}
	if (!row->task)
		return NULL;
	const struct task_info *info = &row->task->info;
	uint64_t pid = (uint64_t)(row->kind == ROW_THREAD ? info->pid : info->ppid);

	HASH_FIND(hh, parents, &pid, sizeof(pid), parent);
	/* A stale parent id may name a later process, even a descendant. */
	for (const struct node *above = parent; above; above = above->parent)
		if (above->row == row)
			return NULL;
	return parent && parent->row->task->info.start_ns <= info->start_ns ? parent : NULL;
}

static void link_nodes(struct node *nodes, size_t count, struct node *root)
{
	struct node *parents = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct row *row = nodes[i].row;

		if (row->kind != ROW_PROCESS && row->kind != ROW_CGROUP && row->kind != ROW_TOTAL)
			continue;
		nodes[i].id = row->sum ? row->sum->id : (uint64_t)row->task->info.pid;
		HASH_ADD(hh, parents, id, sizeof(uint64_t), &nodes[i]);
	}
	for (size_t i = count; i--;) {
		struct node *parent = find_parent(parents, nodes[i].row);

		nodes[i].parent = parent ? parent : root;
		nodes[i].next_sibling = nodes[i].parent->first_child;
		nodes[i].parent->first_child = &nodes[i];
	}
	HASH_CLEAR(hh, parents);
}

static bool is_collapsed(const struct node *node, const struct view_options *options)
{
	vec_each(key, &options->collapsed)
		if (*key == row_key_of(node->row))
			return (node->first_child || node->row->descendants) &&
			       !options->process_id;
	return false;
}

/*
 * Puts each process under its parent, and each thread under its process. Siblings keep their order.
 * A row whose parent is not listed becomes a root.
 */
static void tree_arrange(struct listing *listing, const struct view_options *options)
{
	size_t count = listing->lines.len;
	struct node *nodes = xcalloc(count, sizeof(*nodes));
	struct node root = { 0 };
	uint64_t continuing = 0;
	int depth = 0;

	for (size_t i = 0; i < count; i++)
		nodes[i].row = listing->lines.items[i].row;
	link_nodes(nodes, count, &root);
	listing->lines.len = 0;
	for (const struct node *node = root.first_child; node;) {
		int drawn_depth = depth < MAX_DRAWN_DEPTH ? depth : MAX_DRAWN_DEPTH;
		uint64_t bit = drawn_depth > 0 ? UINT64_C(1) << (drawn_depth - 1) : 0;
		bool collapsed = is_collapsed(node, options);

		continuing = node->next_sibling ? continuing | bit : continuing & ~bit;
		*vec_push(&listing->lines) = (struct line){ .row = node->row,
							    .depth = drawn_depth,
							    .continuing = continuing,
							    .collapsed = collapsed };
		if (node->first_child && !collapsed) {
			node = node->first_child;
			depth++;
			continue;
		}
		for (; node && !node->next_sibling; depth--)
			node = node->parent;
		node = node ? node->next_sibling : NULL;
	}
	free(nodes);
}

static void add_rows(struct row_order *order, struct listing *listing, const row_list *rows,
		     const struct view_options *options)
{
	bool has_tasks =
		view_lists_tasks(options) || options->process_id || rows == &listing->members;
	pid_t id_bits = 0;

	row_order_start(order, rows->len);
	vec_each(each, rows) {
		if (each->task && !has_tasks)
			continue;
		/* A closed branch is shown, and sorted, as its sum. */
		const struct row *row =
			listing->branches.table ? branches_row(&listing->branches, each) : each;

		if (!is_shown(row, options))
			continue;
		row_order_add(order, row);
		if (row->task)
			id_bits |= row->task->info.pid | row->task->info.tid |
				   row->task->process->info.ppid;
	}
	listing->id_bits = id_bits;
}

void listing_build(struct listing *listing, const struct frame *frame,
		   const struct view_options *options)
{
	const struct row *parent =
		options->members_of ? frame_find(frame, options->members_of) : NULL;

	choose_columns(&listing->columns, frame, options);
	choose_sort(listing, frame->plan, options);
	struct row_order order = { frame, listing->sort, listing->descending };

	listing->members.len = 0;
	if (lists_single_totals(options))
		process_totals_list(frame, NULL, &listing->members);
	else if (parent)
		members_list(frame, parent, &listing->members);
	branches_sum(&listing->branches, frame, options->collapsed.items,
		     options->tree && view_lists_tasks(options) ? options->collapsed.len : 0);
	if (options->members_of || lists_single_totals(options))
		add_rows(&order, listing, &listing->members, options);
	else
		add_rows(&order, listing, options->sockets ? &frame->sockets : &frame->rows,
			 options);
	row_order_finish(&order, &listing->lines);
	if (options->scope == SCOPE_TASK &&
	    (options->tree || options->process_id || options->cgroups ||
	     options->totals == TOTALS_BY_SUBTREE))
		tree_arrange(listing, options);
}

void listing_done(struct listing *listing)
{
	vec_free(&listing->lines);
	vec_free(&listing->columns);
	vec_free(&listing->members);
	branches_clear(&listing->branches);
}
