#include "store/task_codec.h"

#include <sys/param.h>

#include "store/bounds.h"
#include "util/prefetch.h"

/* Both columns have 0 for unknown, which is what a recording without them gives. */
#define NICE_OFFSET 21
#define TOTAL_TIME_UNIT_NS UINT64_C(10000000)

#define TASKS_AHEAD 16
#define MASKS_TAG 1
#define TAG_OF_COLUMN(column) ((unsigned)(column) + 1)

/*
 * These numbers are part of the format: each is a bit in a task's mask of changed columns. The
 * columns that change most often come first, which keeps the mask's varint short.
 */
enum column {
	COLUMN_REMOVED = 0,
	COLUMN_CPU = 1,
	COLUMN_STATE = 2,
	COLUMN_LAST_RAN = 3,
	COLUMN_RSS = 4,
	COLUMN_THREADS = 5,
	COLUMN_FLAGS = 6,
	COLUMN_PPID = 7,
	COLUMN_UID = 8,
	COLUMN_ID = 9,
	COLUMN_PROCESS_ID = 10,
	COLUMN_PID = 11,
	COLUMN_TID = 12,
	COLUMN_START = 13,
	COLUMN_NAME = 14,
	COLUMN_USER = 15,
	COLUMN_CMDLINE = 16,
	COLUMN_CGROUP = 17,
	COLUMN_BEHIND = 18,
	COLUMN_RESTING = 19, /* the first of RESTING_KINDS, in the order of enum wait_kind */
	COLUMN_NICE = 23,
	COLUMN_TOTAL_TIME = 24,
	COLUMN_COUNT,
	FIRST_NUMBER = COLUMN_CPU,
	FIRST_TEXT = COLUMN_NAME,
};

_Static_assert(RESTING_KINDS == 4, "a new kind of rest needs a column");

static bool is_text(int column)
{
	return column >= FIRST_TEXT && column < COLUMN_RESTING;
}

enum flag {
	FLAG_KERNEL_THREAD = 1,
	FLAG_TARGET = 2,
	FLAG_DENIED = 4,
	FLAG_EXITED = 8,
	FLAG_GONE = 16,
};

struct cells {
	uint64_t numbers[COLUMN_COUNT];
	const char *texts[COLUMN_RESTING - FIRST_TEXT];
};

static struct cells cells_of(const struct task_info *info)
{
	return (struct cells){
		{
			[COLUMN_CPU] = (uint32_t)info->cpu,
			[COLUMN_STATE] = (uint8_t)info->state,
			[COLUMN_LAST_RAN] = info->last_ran,
			[COLUMN_RSS] = info->rss_bytes,
			[COLUMN_THREADS] = info->threads,
			[COLUMN_FLAGS] = (info->kernel_thread ? FLAG_KERNEL_THREAD : 0U) |
					 (info->target ? FLAG_TARGET : 0U) |
					 (info->denied ? FLAG_DENIED : 0U) |
					 (info->exited ? FLAG_EXITED : 0U) |
					 (info->gone ? FLAG_GONE : 0U),
			[COLUMN_PPID] = (uint32_t)info->ppid,
			[COLUMN_UID] = info->uid,
			[COLUMN_ID] = info->id,
			[COLUMN_PROCESS_ID] = info->process_id,
			[COLUMN_PID] = (uint32_t)info->pid,
			[COLUMN_TID] = (uint32_t)info->tid,
			[COLUMN_START] = info->start_ns,
			[COLUMN_RESTING] = info->resting.threads[0],
			[COLUMN_RESTING + 1] = info->resting.threads[1],
			[COLUMN_RESTING + 2] = info->resting.threads[2],
			[COLUMN_RESTING + 3] = info->resting.threads[3],
			[COLUMN_NICE] = info->has_nice ? (uint64_t)(info->nice + NICE_OFFSET) : 0,
			[COLUMN_TOTAL_TIME] =
				info->has_total ? info->total_ns / TOTAL_TIME_UNIT_NS + 1 : 0,
		},
		{ info->name, info->user, info->cmdline, info->cgroup, info->behind },
	};
}

static void set_numbers(struct task_info *info, const uint64_t *numbers)
{
	info->cpu = (int)numbers[COLUMN_CPU];
	info->state = (char)numbers[COLUMN_STATE];
	info->last_ran = numbers[COLUMN_LAST_RAN];
	info->rss_bytes = numbers[COLUMN_RSS];
	info->threads = (unsigned)numbers[COLUMN_THREADS];
	info->kernel_thread = numbers[COLUMN_FLAGS] & FLAG_KERNEL_THREAD;
	info->target = numbers[COLUMN_FLAGS] & FLAG_TARGET;
	info->denied = numbers[COLUMN_FLAGS] & FLAG_DENIED;
	info->exited = numbers[COLUMN_FLAGS] & FLAG_EXITED;
	info->gone = numbers[COLUMN_FLAGS] & FLAG_GONE;
	info->ppid = (pid_t)numbers[COLUMN_PPID];
	info->uid = (uid_t)numbers[COLUMN_UID];
	info->id = numbers[COLUMN_ID];
	info->process_id = numbers[COLUMN_PROCESS_ID];
	info->pid = (pid_t)numbers[COLUMN_PID];
	info->tid = (pid_t)numbers[COLUMN_TID];
	info->start_ns = numbers[COLUMN_START];
	info->has_nice = numbers[COLUMN_NICE];
	info->nice = (int8_t)(numbers[COLUMN_NICE] - NICE_OFFSET);
	info->has_total = numbers[COLUMN_TOTAL_TIME];
	info->total_ns = (numbers[COLUMN_TOTAL_TIME] - 1) * TOTAL_TIME_UNIT_NS;
	for (int i = 0; i < RESTING_KINDS; i++)
		info->resting.threads[i] = (uint32_t)numbers[COLUMN_RESTING + i];
}

/* Allocates the table at once, since growing it would leave large holes in the heap. */
static void reserve(task_list *table, size_t count)
{
	if (count <= table->cap)
		return;
	vec_free(table);
	vec_extend(table, count + count / 16);
	table->len = 0;
}

static struct task_info *add_copy(task_list *table, const struct task_info *info)
{
	struct task_info *copy = vec_push(table);

	*copy = *info;
	copy->cmdline = info->cmdline ? xstrdup(info->cmdline) : NULL;
	copy->cgroup = info->cgroup ? xstrdup(info->cgroup) : NULL;
	return copy;
}

void task_list_copy(task_list *table, const struct frame *frame)
{
	task_list_clear(table);
	reserve(table, HASH_COUNT(frame->tasks));
	for (const struct task *task = frame->tasks; task; task = task->hh.next)
		add_copy(table, &task->info)->last_ran = task->last_ran;
}

void task_list_clear(task_list *table)
{
	vec_each(info, table) {
		free(info->cmdline);
		free(info->cgroup);
	}
	vec_reuse(table);
}

struct encoder {
	bytes masks, columns[COLUMN_COUNT];
	size_t repeated_text;
};

static void encode_task(struct encoder *encoder, const struct cells *now, const struct cells *base)
{
	uint64_t mask = 0;

	for (int column = FIRST_NUMBER; column < COLUMN_COUNT; column++) {
		uint64_t difference = now->numbers[column] - base->numbers[column];

		if (!difference)
			continue;
		mask |= 1U << column;
		put_varint(&encoder->columns[column], zigzag(difference));
	}
	for (int column = FIRST_TEXT; is_text(column); column++) {
		const char *text = now->texts[column - FIRST_TEXT];
		const char *before = base->texts[column - FIRST_TEXT];

		if (!text || text == before || (before && !strcmp(text, before)))
			continue;
		struct span span = text_span(text, column == COLUMN_USER ? MAX_RECORDED_NAME
									 : MAX_RECORDED_TEXT);

		mask |= 1U << column;
		put_varint(&encoder->columns[column], span.len);
		put_bytes(&encoder->columns[column], span);
		encoder->repeated_text += now->numbers[COLUMN_FLAGS] & FLAG_GONE ? 0 : span.len;
	}
	put_varint(&encoder->masks, mask);
}

size_t tasks_encode(bytes *out, unsigned tag, const struct frame *frame, const task_list *base)
{
	struct encoder encoder = { .repeated_text = 0 };
	const struct task *task = frame->tasks;
	struct cells previous = { .texts[COLUMN_BEHIND - FIRST_TEXT] = "" };

	/* The model keeps its tasks in order of arrival, so one pass pairs them with the base's. */
	vec_each(info, base) {
		if (base->items + base->len - info > TASKS_AHEAD)
			prefetch(info + TASKS_AHEAD, offsetof(struct task_info, resting));
		if (!task || task->info.id != info->id) {
			put_varint(&encoder.masks, 1U << COLUMN_REMOVED);
			continue;
		}
		if (task->info.changed_in == info->changed_in) {
			*vec_push(&encoder.masks) = 0;
			task = task->hh.next;
			continue;
		}
		struct cells now = cells_of(&task->info), before = cells_of(info);

		/* A task that has a sample ran in this frame, so the reader needs no last_ran. */
		now.numbers[COLUMN_LAST_RAN] = task->figures ? info->last_ran : task->last_ran;
		encode_task(&encoder, &now, &before);
		task = task->hh.next;
	}
	for (; task; task = task->hh.next) {
		struct cells now = cells_of(&task->info);

		now.numbers[COLUMN_LAST_RAN] = task->last_ran;
		encode_task(&encoder, &now, &previous);
		memcpy(previous.numbers, now.numbers, sizeof(now.numbers));
	}
	size_t opened = field_open(out, tag);

	put_bytes_field(out, MASKS_TAG, span_of(&encoder.masks));
	vec_free(&encoder.masks);
	for (int column = FIRST_NUMBER; column < COLUMN_COUNT; column++) {
		if (encoder.columns[column].len)
			put_bytes_field(out, TAG_OF_COLUMN(column),
					span_of(&encoder.columns[column]));
		vec_free(&encoder.columns[column]);
	}
	field_close(out, opened);
	return encoder.repeated_text;
}

static void set_text(struct task_info *info, int column, struct span text,
		     struct decoding *decoding)
{
	char **owned = column == COLUMN_CMDLINE ? &info->cmdline : &info->cgroup;

	if (column == COLUMN_NAME) {
		memset(info->name, 0, sizeof(info->name));
		memcpy(info->name, text.at, MIN(text.len, sizeof(info->name) - 1));
	} else if (column == COLUMN_BEHIND) {
		memset(info->behind, 0, sizeof(info->behind));
		memcpy(info->behind, text.at, MIN(text.len, sizeof(info->behind) - 1));
	} else if (column == COLUMN_USER) {
		info->user = decoding_intern(decoding, text);
	} else {
		free(*owned);
		*owned = decoding_copy(decoding, text);
	}
}

static bool decode_task(struct task_info *info, uint64_t mask, struct span *columns,
			struct decoding *decoding)
{
	struct cells cells = cells_of(info);

	for (int column = FIRST_NUMBER; column < COLUMN_COUNT; column++) {
		struct span text;
		uint64_t number;

		if (!(mask >> column & 1))
			continue;
		if (!take_varint(&columns[column], &number))
			return false;
		if (!is_text(column))
			cells.numbers[column] += unzigzag(number);
		else if (take_bytes(&columns[column], number, &text))
			set_text(info, column, text, decoding);
		else
			return false;
	}
	set_numbers(info, cells.numbers);
	info->user = info->user ? info->user : "";
	return info->id;
}

static size_t count_varints(struct span all)
{
	size_t count = 0;

	for (size_t i = 0; i < all.len; i++)
		count += all.at[i] < 0x80;
	return count;
}

bool tasks_decode(task_list *table, struct span message, const task_list *base,
		  struct decoding *decoding)
{
	struct span masks = find_field(message, MASKS_TAG).span, columns[COLUMN_COUNT];
	struct task_info previous = { .id = 0 };
	size_t count = count_varints(masks);
	uint64_t mask;

	if (count > MAX_RECORDED_TASKS)
		return decoding_fail(decoding, "there are more tasks than the limit");
	reserve(table, count);
	for (int column = FIRST_NUMBER; column < COLUMN_COUNT; column++)
		columns[column] = find_field(message, TAG_OF_COLUMN(column)).span;
	for (size_t i = 0; !decoding->fault && take_varint(&masks, &mask); i++) {
		if (mask >> COLUMN_REMOVED & 1)
			continue;
		struct task_info *info =
			add_copy(table, i < base->len ? &base->items[i] : &previous);

		if (!decode_task(info, mask, columns, decoding))
			return decoding_fail(decoding, "a task is malformed");
		if (i >= base->len)
			set_numbers(&previous, cells_of(info).numbers);
	}
	if (masks.len || count < base->len)
		decoding_fail(decoding, "the table of tasks is malformed");
	return !decoding->fault;
}
