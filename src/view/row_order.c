#include "view/row_order.h"

#include "view/budget.h"
#include "view/datum.h"

/* It holds all that a comparison usually needs, so that sorting does not visit the rows. */
struct sortable {
	const struct row *row;
	enum {
		RANK_KNOWN,
		RANK_UNKNOWN,
		RANK_IDLE,
		RANK_UNKNOWN_IDLE
	} rank;
	bool descending;
	const char *text;
	uint64_t whole;
	double number;
	/* Both are 0 unless it is a task. The place is its tid, with kernel threads last. */
	uint64_t last_ran, place;
};

static bool has_content(const struct datum *datum)
{
	return datum->type == DATUM_TEXT ||
	       (datum->type != DATUM_NONE && value_known(datum->value));
}

/* Unknowns and idle time come last in either direction. In a tie, the latest to run is first. */
static int compare_sortables(const void *left, const void *right)
{
	const struct sortable *a = left, *b = right;

	if (a->rank != b->rank)
		return ORDER(a->rank, b->rank);
	int order = a->text && b->text     ? strcmp(a->text, b->text)
		    : a->whole != b->whole ? ORDER(a->whole, b->whole)
					   : ORDER(a->number, b->number);

	if (order)
		return a->descending ? -order : order;
	if (a->place && b->place)
		order = a->last_ran != b->last_ran ? ORDER(b->last_ran, a->last_ran)
						   : ORDER(a->place, b->place);
	return order ? order : ORDER(row_key_of(a->row), row_key_of(b->row));
}

static void sort_unless_sorted(sortable_list *sortables)
{
	size_t i = 1;

	while (i < sortables->len &&
	       compare_sortables(&sortables->items[i - 1], &sortables->items[i]) <= 0)
		i++;
	if (i < sortables->len)
		vec_sort(sortables, compare_sortables);
}

static struct datum sort_key(const struct frame *frame, const struct row *row, struct ref column)
{
	if (!column_is_budget(column))
		return datum_of(frame, row, column);
	struct budget budget = row->figures->ran ? budget_of(frame, row) : (struct budget){ { 0 } };

	return (struct datum){ DATUM_REAL,
			       .value = { (double)budget_busy(&budget), 1, PTOP_EXACT } };
}

static struct sortable sortable_of(const struct row_order *order, const struct row *row)
{
	struct datum key = sort_key(order->frame, row, order->column);
	struct sortable sortable = { row, row->kind == ROW_IDLE ? RANK_IDLE : RANK_KNOWN,
				     order->descending };

	if (!has_content(&key)) {
		sortable.rank = row->kind == ROW_IDLE ? RANK_UNKNOWN_IDLE : RANK_UNKNOWN;
		sortable.whole = row->figures->measures[INPUT_CPU_TIME].count.value;
		sortable.descending = true;
	} else if (key.type == DATUM_TEXT) {
		sortable.text = key.text;
	} else if (key.type == DATUM_WHOLE) {
		sortable.whole = key.whole;
	} else {
		sortable.number = key.value.number;
	}
	return sortable;
}

/* Tasks that rest alike share their figures, and so a key that comes from those alone. */
static bool has_same_key(const struct row_order *order, const struct row *a, const struct row *b)
{
	return a->figures == b->figures && a->kind == b->kind &&
	       (order->column.kind != REF_FIELD ||
		(column_is_budget(order->column) && !a->figures->ran));
}

void row_order_add(struct row_order *order, const struct row *row)
{
	const struct task *task = row->task;
	bool is_kernels = task && task->info.kernel_thread;
	sortable_list *list =
		task && !task->last_ran && !is_kernels ? &order->sleepers : &order->others;
	const struct sortable *previous = list->len ? &list->items[list->len - 1] : NULL;
	struct sortable sortable = previous && has_same_key(order, previous->row, row)
					   ? *previous
					   : sortable_of(order, row);

	sortable.row = row;
	sortable.last_ran = task ? task->last_ran : 0;
	sortable.place = task ? (uint64_t)(1 + is_kernels) << 32 | (uint32_t)task->info.tid : 0;
	*vec_push(list) = sortable;
}

void row_order_finish(struct row_order *order, line_list *lines)
{
	sortable_list *a = &order->others, *b = &order->sleepers;

	sort_unless_sorted(a);
	sort_unless_sorted(b);
	lines->len = 0;
	struct line *line = vec_extend(lines, a->len + b->len);

	for (size_t i = 0, j = 0; i < a->len || j < b->len; line++) {
		bool takes_a = j == b->len ||
			       (i < a->len && compare_sortables(&a->items[i], &b->items[j]) <= 0);

		line->row = takes_a ? a->items[i++].row : b->items[j++].row;
	}
	vec_free(a);
	vec_free(b);
}
