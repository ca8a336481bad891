#include "view/members.h"

#include "model/process_totals.h"

/* A process's own description is read more often than those of its threads. */
static int last_cpu(const struct task *thread)
{
	return thread->process->info.threads > 1 ? thread->info.cpu : thread->process->info.cpu;
}

static bool has_cpu_time(const struct row *row)
{
	return row->figures->measures[INPUT_CPU_TIME].count.value;
}

static int compare_ids(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* A process whose threads are not followed one by one stands for them. */
static void list_by_last_cpu(const struct frame *frame, int cpu, row_list *rows)
{
	VEC(uint64_t) followed = { 0 };

	vec_each(row, &frame->rows) {
		if (row->kind != ROW_THREAD || !row->task || !has_cpu_time(row))
			continue;
		*vec_push(&followed) = row->task->process->info.id;
		if (last_cpu(row->task) == cpu)
			*vec_push(rows) = *row;
	}
	vec_sort(&followed, compare_ids);
	vec_each(row, &frame->rows)
		if (row->kind == ROW_PROCESS && has_cpu_time(row) && row->task->info.cpu == cpu &&
		    !(followed.len && bsearch(&row->task->info.id, followed.items, followed.len,
					      sizeof(uint64_t), compare_ids)))
			*vec_push(rows) = *row;
	vec_free(&followed);
}

void members_list(const struct frame *frame, const struct row *parent, row_list *rows)
{
	if (parent->kind == ROW_TOTAL) {
		process_totals_list(frame, parent->sum, rows);
	} else if (parent->kind == ROW_EXITED) {
		vec_each(row, &frame->rows)
			if (row->kind == ROW_PROCESS && row->task->folded &&
			    row->task->info.uid == parent->sum->uid &&
			    !strcmp(row->task->info.name, parent->sum->label))
				*vec_push(rows) = *row;
	} else if (members_are_exact(frame, parent)) {
		vec_each(row, &frame->on_cpu.rows)
			*vec_push(rows) = *row;
	} else {
		list_by_last_cpu(frame, parent->cpu, rows);
	}
}

const struct row *members_process(const struct frame *frame, const struct row *member)
{
	const struct row process = { ROW_PROCESS, .task = member->task->process };

	return member->task->process->info.exited ? NULL : frame_find(frame, row_key_of(&process));
}
