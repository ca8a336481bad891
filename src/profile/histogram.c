#include "profile/histogram.h"

static size_t trace(const struct stack_histogram *histogram, struct spaces *spaces,
		    const struct ring_record *record, struct location *locations)
{
	struct call_walk walk = call_walk_of(record);
	enum level level = ring_record_level(record);
	uint64_t address = record->sample.address;
	size_t depth = 0;

	locations[depth++] = spaces_locate(spaces, record, address, level);
	while (depth < histogram->depth && call_walk_next(&walk, &address, &level)) {
		/* A call may be a function's last instruction, so look just before its return. */
		locations[depth] =
			spaces_locate(spaces, record, address - !walk.interrupted, level);
		/* Code without frame pointers makes the rest of the kernel's chain wrong. */
		if (locations[depth].object == spaces->unknown)
			break;
		depth++;
	}
	if (histogram->by_process)
		locations[depth++] = spaces_process(spaces, record);
	return depth;
}

static struct stack *stack_of(struct stack_histogram *histogram, const struct location *locations,
			      size_t depth)
{
	size_t size = depth * sizeof(*locations);
	struct stack *stack;

	HASH_FIND(hh, histogram->stacks, locations, size, stack);
	if (!stack) {
		stack = xcalloc(1, sizeof(*stack) + size);
		stack->depth = depth;
		memcpy(stack->locations, locations, size);
		HASH_ADD_KEYPTR(hh, histogram->stacks, stack->locations, size, stack);
	}
	return stack;
}

void stack_histogram_add(struct stack_histogram *histogram, struct spaces *spaces,
			 const struct ring_record *record)
{
	struct location locations[DEEPEST_STACK + 1];

	if (record->kind != RECORD_SAMPLE) {
		spaces_follow(spaces, record);
		return;
	}
	struct stack *stack =
		stack_of(histogram, locations, trace(histogram, spaces, record, locations));

	if (!record->for_ipc) {
		stack->samples++;
		stack->events += record->sample.period;
	}
	if (record->sample.has_counts) {
		stack->readings++;
		stack->cycles += record->sample.cycles;
		stack->instructions += record->sample.instructions;
	}
}

void stack_histogram_clear(struct stack_histogram *histogram)
{
	struct stack *stack = histogram->stacks;

	HASH_CLEAR(hh, histogram->stacks);
	for (struct stack *next; stack; stack = next) {
		next = stack->hh.next;
		free(stack);
	}
}
