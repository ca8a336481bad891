#include "view/profile_rows.h"

#include <uthash.h>

const char *const profile_by_names[] = { "function", "line", "object", "process", NULL };

struct known_row {
	char *key;
	size_t index;
	UT_hash_handle hh;
};

struct grouping {
	profile_rows *rows;
	enum profile_by by;
	struct known_row *known;
	size_t *by_frame; /* one more than the index of each frame's row, or 0 */
};

/* Takes over the key. */
static size_t row_for(struct grouping *grouping, char *key, struct profile_row row)
{
	struct known_row *known;

	HASH_FIND_STR(grouping->known, key, known);
	if (known) {
		free(key);
		return known->index;
	}
	known = xcalloc(1, sizeof(*known));
	*known = (struct known_row){ key, grouping->rows->len };
	HASH_ADD_STR(grouping->known, key, known);
	*vec_push(grouping->rows) = row;
	return known->index;
}

static struct profile_row *row_of_frame(struct grouping *grouping, const struct stack_frame *frame)
{
	size_t *known = &grouping->by_frame[frame->index];
	struct profile_row row = { .function = frame->function };

	/* A compiler gives line 0 to code that belongs to no one line. */
	if (grouping->by == BY_LINE && frame->line) {
		row.file = frame->file;
		row.line = frame->line;
	}
	if (!*known)
		*known = 1 + row_for(grouping,
				     grouping->by == BY_OBJECT
					     ? xstrdup(row.function->object)
					     : xasprintf("%zu %u %s", row.function->index, row.line,
							 row.file ? row.file : ""),
				     row);
	return &grouping->rows->items[*known - 1];
}

static void add_by_process(struct grouping *grouping, const struct profile_stack *stack)
{
	struct profile_row row = { .process = stack->process ? stack->process : "",
				   .pid = stack->pid };
	size_t index = row_for(grouping, xasprintf("%d %s", row.pid, row.process), row);

	weight_add(&grouping->rows->items[index].self, &stack->weight);
	weight_add(&grouping->rows->items[index].total, &stack->weight);
}

static void add_by_frames(struct grouping *grouping, const struct profile_stack *stack,
			  size_t number)
{
	size_t own = stack_first_outlined(stack);

	/* A line is the innermost one, even where it was inlined. */
	while (grouping->by == BY_LINE && own && stack->frames[own - 1]->function->inlined)
		own--;
	weight_add(&row_of_frame(grouping, stack->frames[own])->self, &stack->weight);
	for (size_t level = 0; level < stack->depth; level++) {
		struct profile_row *row = row_of_frame(grouping, stack->frames[level]);

		if (row->last_stack != number)
			weight_add(&row->total, &stack->weight);
		row->last_stack = number;
	}
}

/* Rows of equal weight keep the order of their functions, and then of their lines. */
static int compare_places(const struct profile_row *a, const struct profile_row *b)
{
	if (a->function != b->function)
		return ORDER(a->function->index, b->function->index);
	return a->function ? ORDER(a->line, b->line) : ORDER(a->pid, b->pid);
}

static int compare_selves(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;
	int order = ORDER(b->self.events, a->self.events);

	order = order ? order : ORDER(b->total.events, a->total.events);
	return order ? order : compare_places(a, b);
}

static int compare_totals(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;
	int order = ORDER(b->total.events, a->total.events);

	return order ? order : compare_selves(a, b);
}

void profile_rows_make(profile_rows *rows, const struct profile *profile,
		       const struct profile_layout *layout)
{
	struct grouping grouping = { rows, layout->by, NULL,
				     xcalloc(profile->frames.len + 1, sizeof(size_t)) };

	for (size_t i = 0; i < profile->stacks.len; i++) {
		if (layout->by == BY_PROCESS)
			add_by_process(&grouping, profile->stacks.items[i]);
		else
			add_by_frames(&grouping, profile->stacks.items[i], i + 1);
	}
	struct known_row *known = grouping.known;
	size_t kept = 0;

	HASH_CLEAR(hh, grouping.known);
	for (struct known_row *next; known; known = next) {
		next = known->hh.next;
		free(known->key);
		free(known);
	}
	free(grouping.by_frame);
	/* A stack that only read the counters for IPC has no samples. */
	vec_each(row, rows)
		if (layout->with_callers ? row->total.samples : row->self.samples)
			rows->items[kept++] = *row;
	rows->len = kept;
	vec_sort(rows, layout->by_total ? compare_totals : compare_selves);
}
