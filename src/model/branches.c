#include "model/branches.h"

struct branch {
	row_key key;
	struct row row;
	struct task task; /* a copy, with the sums of the amounts that describe a process */
	struct figures figures;
	UT_hash_handle hh;
};

struct relative {
	const struct row *row;
	struct branch *branch; /* the one that starts here, if any */
};

typedef VEC(struct relative) relative_list;

static struct branch *find(const struct branches *branches, row_key key)
{
	struct branch *branch;

	HASH_FIND(hh, branches->table, &key, sizeof(key), branch);
	return branch;
}

static int compare_relatives(const void *left, const void *right)
{
	const struct task_info *a = &((const struct relative *)left)->row->task->info;
	const struct task_info *b = &((const struct relative *)right)->row->task->info;

	return a->pid != b->pid ? ORDER(a->pid, b->pid) : ORDER(a->start_ns, b->start_ns);
}

/* A pid can have had several owners in one frame. The parent is the last to start before its child.
 */
static const struct relative *parent_of(const relative_list *relatives,
					const struct relative *child)
{
	const struct task_info *info = &child->row->task->info;
	size_t low = 0, high = relatives->len;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct task_info *other = &relatives->items[middle].row->task->info;

		if (other->pid < info->ppid ||
		    (other->pid == info->ppid && other->start_ns <= info->start_ns))
			low = middle + 1;
		else
			high = middle;
	}
	return low && relatives->items[low - 1].row->task->info.pid == info->ppid
		       ? &relatives->items[low - 1]
		       : NULL;
}

static void start(struct branch *branch, const struct row *row, const struct plan *plan)
{
	branch->task = *row->task;
	branch->task.process = &branch->task;
	branch->row = (struct row){ ROW_PROCESS, &branch->task, .figures = &branch->figures };
	figures_init(&branch->figures, plan, SCOPE_TASK);
	figures_add(&branch->figures, row->figures, plan, 0);
}

static void add(struct branch *branch, const struct row *row, const struct plan *plan)
{
	struct task_info *sum = &branch->task.info;
	const struct task_info *info = &row->task->info;

	figures_add(&branch->figures, row->figures, plan, 0);
	branch->row.descendants++;
	sum->threads += info->threads;
	sum->rss_bytes += info->rss_bytes;
	/* The time of a process that has ended can no longer be read. */
	if (info->exited)
		return;
	sum->total_ns += info->total_ns;
	sum->has_total &= info->has_total;
}

/* Stale parent ids can make a circle, which the second walker finds by going at half the speed. */
static bool is_under_a_circle(const relative_list *relatives, const struct relative *relative)
{
	const struct relative *slow = relative;

	for (size_t steps = 0; (relative = parent_of(relatives, relative)); steps++) {
		if (relative == slow)
			return true;
		if (steps % 2)
			slow = parent_of(relatives, slow);
	}
	return false;
}

void branches_sum(struct branches *branches, const struct frame *frame, const row_key *keys,
		  size_t count)
{
	relative_list relatives = { 0 };

	branches_clear(branches);
	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		if (find(branches, keys[i]))
			continue;
		struct branch *branch = xcalloc(1, sizeof(*branch));

		branch->key = keys[i];
		HASH_ADD(hh, branches->table, key, sizeof(branch->key), branch);
	}
	vec_each(row, &frame->rows) {
		if (row->kind != ROW_PROCESS)
			continue;
		struct branch *branch = find(branches, row_key_of(row));

		*vec_push(&relatives) = (struct relative){ row, branch };
		if (branch)
			start(branch, row, frame->plan);
	}
	vec_sort(&relatives, compare_relatives);
	vec_each(relative, &relatives) {
		if (is_under_a_circle(&relatives, relative))
			continue;
		for (const struct relative *above = relative;
		     (above = parent_of(&relatives, above));)
			if (above->branch)
				add(above->branch, relative->row, frame->plan);
	}
	vec_each(relative, &relatives)
		if (relative->branch)
			frame_finish_figures(frame, &relative->branch->figures, false,
					     frame->summary.interval_ns);
	vec_free(&relatives);
}

const struct row *branches_row(const struct branches *branches, const struct row *row)
{
	const struct branch *branch = branches->table ? find(branches, row_key_of(row)) : NULL;

	return branch && branch->row.descendants ? &branch->row : row;
}

void branches_clear(struct branches *branches)
{
	struct branch *branch = branches->table;

	HASH_CLEAR(hh, branches->table);
	for (struct branch *next; branch; branch = next) {
		next = branch->hh.next;
		figures_done(&branch->figures);
		free(branch);
	}
}
