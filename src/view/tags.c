#include "view/tags.h"

#include "util/text.h"

bool row_is_taggable(const struct row *row)
{
	return row && row->task && !row->task->info.exited && !row->task->info.gone;
}

static int compare_ids(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t *find(const struct tags *tags, uint64_t id)
{
	return tags->ids.len ? bsearch(&id, tags->ids.items, tags->ids.len, sizeof(id), compare_ids)
			     : NULL;
}

static void add(struct tags *tags, uint64_t id)
{
	if (find(tags, id))
		return;
	size_t place = tags->ids.len;

	vec_push(&tags->ids);
	for (; place && tags->ids.items[place - 1] > id; place--)
		tags->ids.items[place] = tags->ids.items[place - 1];
	tags->ids.items[place] = id;
}

bool tags_hold(const struct tags *tags, const struct row *row)
{
	return row->task && find(tags, row->task->info.id);
}

void tags_toggle(struct tags *tags, const struct row *row)
{
	uint64_t *tag = find(tags, row->task->info.id);

	if (tag)
		memmove(tag, tag + 1,
			(size_t)(tags->ids.items + --tags->ids.len - tag) * sizeof(*tag));
	else
		add(tags, row->task->info.id);
}

void tags_add_branch(struct tags *tags, const struct frame *frame, const struct row *row)
{
	VEC(const struct task *) found = { 0 };
	struct tags seen = { 0 }; /* Stale parent ids can make a circle. */

	*vec_push(&found) = row->task;
	add(&seen, row->task->info.id);
	for (size_t i = 0; row->task->process == row->task && i < found.len; i++) {
		const struct task_info *parent = &found.items[i]->info;

		vec_each(other, &frame->rows) {
			if (other->kind != ROW_PROCESS || !row_is_taggable(other) ||
			    other->task->info.ppid != parent->pid ||
			    other->task->info.start_ns < parent->start_ns ||
			    tags_hold(&seen, other))
				continue;
			*vec_push(&found) = other->task;
			add(&seen, other->task->info.id);
		}
	}
	vec_each(id, &seen.ids)
		add(tags, *id);
	vec_free(&seen.ids);
	vec_free(&found);
}

static const struct task *living_task(const struct frame *frame, uint64_t id)
{
	struct task *task;

	HASH_FIND(hh, frame->tasks, &id, sizeof(id), task);
	return task && !task->info.exited && !task->info.gone ? task : NULL;
}

void tags_drop_ended(struct tags *tags, const struct frame *frame)
{
	size_t kept = 0;

	vec_each(id, &tags->ids)
		if (living_task(frame, *id))
			tags->ids.items[kept++] = *id;
	tags->ids.len = kept;
}

static void add_target(task_refs *targets, const struct task *task)
{
	struct task_ref *target = vec_push(targets);

	*target = (struct task_ref){ .pid = task->info.pid,
				     .tid = task->process == task ? 0 : task->info.tid,
				     .process_start_ns = task->process->info.start_ns,
				     .thread_start_ns = task->info.start_ns };
	text_copy(target->name, sizeof(target->name), task->info.name);
}

void tags_list_targets(const struct tags *tags, const struct frame *frame, const struct row *row,
		       bool whole_processes, task_refs *targets)
{
	struct tags listed = { 0 };

	targets->len = 0;
	if (!tags->ids.len && row && row->task)
		add_target(targets, whole_processes ? row->task->process : row->task);
	vec_each(id, &tags->ids) {
		const struct task *task = living_task(frame, *id);

		if (task && (whole_processes || find(tags, task->process->info.id)))
			task = task->process;
		if (!task || find(&listed, task->info.id))
			continue;
		add(&listed, task->info.id);
		add_target(targets, task);
	}
	vec_free(&listed.ids);
}
