#include "model/span_summary.h"

#include <math.h>
#include <sys/param.h>

#include "util/clock.h"

#define LARGEST_NUMBER 1e38

struct summary_value summary_value_of(struct value value)
{
	uint32_t bits;

	if (!value_known(value))
		return (struct summary_value){ .status = (uint8_t)value.status };
	float number = (float)fmin(fmax(value.number, -LARGEST_NUMBER), LARGEST_NUMBER);

	memcpy(&bits, &number, sizeof(bits));
	/* A graph shows idle as the exact zero that it is, and one status compresses better. */
	return (struct summary_value){ (uint16_t)((bits + (1U << 16)) >> 17),
				       (uint8_t)MAX(value.status, PTOP_EXACT) };
}

struct frame_span frame_span_of(const struct frame *frame, uint64_t time_ns)
{
	uint64_t time_ms = time_ns / NS_PER_MS;
	uint64_t start_ms = excess(time_ns, frame->summary.interval_ns) / NS_PER_MS;

	return (struct frame_span){ time_ms, (uint32_t)MIN(time_ms - start_ms, UINT32_MAX) };
}

static void add_column(struct span_summary *summary, const struct plan *plan, struct ref ref)
{
	if (!column_has_total(ref) || summary->columns.len == MAX_SUMMARY_COLUMNS)
		return;
	vec_each(column, &summary->columns)
		if (ref_equal(column->ref, ref))
			return;
	*vec_push(&summary->columns) = (struct summary_column){ column_definition(plan, ref), ref };
}

static void choose_columns(struct span_summary *summary, const struct plan *plan)
{
	add_column(summary, plan, column_or_cpu(plan, (struct ref){ REF_NONE, 0 }));
	vec_each(column, &plan->columns[SCOPE_TASK])
		add_column(summary, plan, *column);
}

struct summary_name *summary_add_name(struct span_summary *summary, const char *name)
{
	size_t length = strlen(name);
	struct summary_name *found;

	HASH_FIND(hh, summary->names, name, length, found);
	if (found)
		return found;
	if (HASH_COUNT(summary->names) == MAX_SUMMARY_NAMES) {
		summary->names_left_out = true;
		return NULL;
	}
	found = xcalloc(1, sizeof(*found) + length + 1);
	memcpy(found->name, name, length + 1);
	HASH_ADD_KEYPTR(hh, summary->names, found->name, length, found);
	return found;
}

static void add_names(struct span_summary *summary, const struct frame *frame)
{
	vec_each(row, &frame->rows) {
		struct summary_name *name = row_is_running_process(row)
						    ? summary_add_name(summary, row_name(row))
						    : NULL;

		if (name && name->counted != summary->frames.len) {
			name->counted = summary->frames.len;
			name->frames++;
		}
	}
}

static void add_firings(struct span_summary *summary, const struct frame *frame)
{
	vec_each(firing, &frame->fired.firings) {
		summary->firings_left_out |= summary->firings.len == MAX_SUMMARY_FIRINGS;
		if (summary->firings_left_out)
			return;
		*vec_push(&summary->firings) =
			(struct summary_firing){ .frame = summary->frames.len - 1,
						 .alert = xstrdup(firing->alert),
						 .name = xstrdup(firing->name),
						 .pid = firing->pid,
						 .value = firing->value.number,
						 .status = (uint8_t)firing->value.status };
	}
}

void summary_add_frame(struct span_summary *summary, const struct frame *frame, uint64_t time_ns,
		       bool memory_unread)
{
	struct column_totals totals = { .frame = NULL };

	if (!summary->frames.len)
		choose_columns(summary, frame->plan);
	*vec_push(&summary->frames) = frame_span_of(frame, time_ns);
	column_totals_take(&totals, frame, memory_unread);
	vec_each(column, &summary->columns)
		*vec_push(&column->values) = summary_value_of(column_total(&totals, column->ref));
	column_totals_done(&totals);
	add_names(summary, frame);
	add_firings(summary, frame);
}

void summary_clear(struct span_summary *summary)
{
	struct summary_name *name = summary->names;

	HASH_CLEAR(hh, summary->names);
	for (struct summary_name *next; name; name = next) {
		next = name->hh.next;
		free(name);
	}
	vec_each(column, &summary->columns) {
		free(column->definition);
		vec_free(&column->values);
	}
	vec_each(firing, &summary->firings) {
		free(firing->alert);
		free(firing->name);
	}
	vec_free(&summary->frames);
	vec_free(&summary->columns);
	vec_free(&summary->firings);
	*summary = (struct span_summary){ .names = NULL };
}
