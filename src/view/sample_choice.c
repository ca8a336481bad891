#include "view/sample_choice.h"

static bool is_instructions(const struct event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE &&
	       event->attr.config == PERF_COUNT_HW_INSTRUCTIONS;
}

static bool can_be_sampled(const struct frame *frame, size_t counter)
{
	const struct event *event = &frame->plan->counters.items[counter].event;

	return counter < frame->counters[SCOPE_TASK].len &&
	       frame->counters[SCOPE_TASK].items[counter].status == PTOP_EXACT &&
	       (event->class == EVENT_CORE || event->class == EVENT_SOFTWARE);
}

/* Picks a formula's first counter, but passes over instructions: a poor IPC is found by cycles. */
static struct ref first_counter(const struct plan *plan, const refs *operands,
				const struct ref *behind_metrics)
{
	struct ref found = { REF_NONE };

	vec_each(operand, operands) {
		struct ref next =
			operand->kind == REF_METRIC ? behind_metrics[operand->index] : *operand;

		if (next.kind != REF_COUNTER)
			continue;
		found = next;
		if (!is_instructions(&plan->counters.items[next.index].event))
			break;
	}
	return found;
}

static struct ref counter_behind(const struct plan *plan, struct ref column)
{
	if (column.kind != REF_METRIC)
		return column;
	struct ref *behind = xcalloc(column.index + 1, sizeof(*behind));

	for (size_t i = 0; i <= column.index; i++)
		behind[i] = first_counter(plan, &plan->metrics.items[i].value.operands[SCOPE_TASK],
					  behind);
	column = behind[column.index];
	free(behind);
	return column;
}

static bool is_wait(enum input input)
{
	static const char *const waits[] = { "run_delay", "throttled_time", "io_time",
					     "lock_time", "sleep_time",     "contended_time" };

	for (size_t i = 0; inputs[input].name && i < ARRAY_LEN(waits); i++)
		if (!strcmp(inputs[input].name, waits[i]))
			return true;
	return false;
}

/* Whether the column is worked out from waits, and from nothing else but the interval. */
static bool shows_waits(const struct plan *plan, struct ref column)
{
	bool found = false;

	if (column.kind != REF_METRIC)
		return column.kind == REF_INPUT && is_wait((enum input)column.index);
	bool *by_metric = xcalloc(column.index + 1, sizeof(*by_metric));

	for (size_t i = 0; i <= column.index; i++) {
		found = false;
		vec_each(operand, &plan->metrics.items[i].value.operands[SCOPE_TASK]) {
			if (ref_equal(*operand, (struct ref){ REF_INPUT, INPUT_INTERVAL }))
				continue;
			found = operand->kind == REF_METRIC ? by_metric[operand->index]
							    : shows_waits(plan, *operand);
			if (!found)
				break;
		}
		by_metric[i] = found;
	}
	free(by_metric);
	return found;
}

/* An event in two groups has two names, such as "cycles" and "cycles#2". Returns the first. */
static const char *first_name_of(const struct plan *plan, size_t counter)
{
	const struct event *event = &plan->counters.items[counter].event;
	const struct plan_counter *first = plan->counters.items;

	while (!event_same_source(&first->event, event) || !event_same_levels(&first->event, event))
		first++;
	return first->name;
}

const char *sample_choice_for(const struct frame *frame, struct ref column, bool counts_cycles)
{
	struct ref counter = counter_behind(frame->plan, column);

	if (shows_waits(frame->plan, column))
		return OFF_CPU_CHOICE;
	if (counter.kind == REF_COUNTER && can_be_sampled(frame, counter.index))
		return first_name_of(frame->plan, counter.index);
	return counts_cycles ? "cycles" : "cpu-clock";
}

static void add_once(event_names *names, const char *name)
{
	vec_each(known, names)
		if (!strcmp(*known, name))
			return;
	*vec_push(names) = name;
}

void sample_choices(const struct frame *frame, bool counts_cycles, event_names *names)
{
	add_once(names, sample_choice_for(frame, (struct ref){ REF_NONE }, counts_cycles));
	vec_each(column, &frame->plan->columns[SCOPE_TASK])
		if (!shows_waits(frame->plan, *column))
			add_once(names, sample_choice_for(frame, *column, counts_cycles));
	add_once(names, "page-faults");
	add_once(names, OFF_CPU_CHOICE);
}
