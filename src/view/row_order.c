#include "view/row_order.h"

#include "view/budget.h"
#include "view/datum.h"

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

static struct datum sort_key(const struct frame *frame, const struct row *row, struct ref column)
{
	if (!column_is_budget(column))
		return datum_of(frame, row, column);
	struct budget budget = row->figures->ran ? budget_of(frame, row) : (struct budget){ { 0 } };

	return (struct datum){ DATUM_REAL,
			       .value = { (double)budget_busy(&budget), 1, PTOP_EXACT } };
}

static uint64_t place_of(const struct task *task)
{
	return task ? (uint64_t)(1 + task->info.kernel_thread) << 32 | (uint32_t)task->info.tid : 0;
}

static struct sortable sortable_of(const struct row_order *order, const struct row *row)
{
	struct datum key = sort_key(order->frame, row, order->column);
	struct sortable sortable = { row, row->kind == ROW_IDLE ? RANK_IDLE : RANK_KNOWN,
				     order->descending,
				     .last_ran = row->task ? row->task->last_ran : 0,
				     .place = place_of(row->task) };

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

void row_order_start(struct row_order *order, size_t most_rows)
{
	order->sleepers = xreallocarray(NULL, most_rows, sizeof(*order->sleepers));
}

void row_order_add(struct row_order *order, const struct row *row)
{
	struct sortable *last = &order->last_sleeper;
	bool is_sleeper = row->task && !row->task->last_ran && !row->task->info.kernel_thread;

	if (is_sleeper && last->row && has_same_key(order, last->row, row) &&
	    place_of(row->task) > last->place) {
		last->row = row;
		last->place = place_of(row->task);
	} else {
		struct sortable sortable = sortable_of(order, row);

		if (!is_sleeper || (last->row && compare_sortables(last, &sortable) > 0)) {
			*vec_push(&order->others) = sortable;
			return;
		}
		*last = sortable;
	}
	order->sleepers[order->sleeper_count++] = row;
}

static bool sleeper_precedes(const struct row_order *order, size_t index,
			     const struct sortable *other)
{
	struct sortable sleeper = sortable_of(order, order->sleepers[index]);

	return compare_sortables(&sleeper, other) < 0;
}

/* The first sleeper from `low` on that follows the other row. It is usually the one at `low`. */
static size_t find_sleeper_after(const struct row_order *order, size_t low,
				 const struct sortable *other)
{
	for (size_t high = order->sleeper_count, middle = low; low < high;
	     middle = (low + high) / 2) {
		if (sleeper_precedes(order, middle, other))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void row_order_finish(struct row_order *order, line_list *lines)
{
	size_t listed = 0;

	vec_sort(&order->others, compare_sortables);
	lines->len = 0;
	struct line *line = vec_extend(lines, order->others.len + order->sleeper_count);

	vec_each(other, &order->others) {
		for (size_t end = find_sleeper_after(order, listed, other); listed < end;)
			line++->row = order->sleepers[listed++];
		line++->row = other->row;
	}
	while (listed < order->sleeper_count)
		line++->row = order->sleepers[listed++];
	vec_free(&order->others);
	free(order->sleepers);
}
