#include "profile/tally.h"

static size_t trace(const struct stack_tally *tally, struct spaces *spaces,
		    const struct ring_record *record, struct place *places)
{
	struct call_walk walk = call_walk_of(record);
	enum level level = ring_record_level(record);
	uint64_t address = record->sample.address;
	size_t depth = 0;

	places[depth++] = spaces_place(spaces, record, address, level);
	while (depth < tally->depth && call_walk_next(&walk, &address, &level)) {
		/* A call may be a function's last instruction, so look just before its return. */
		places[depth] = spaces_place(spaces, record, address - !walk.interrupted, level);
		/* Code without frame pointers leads the kernel astray from here on. */
		if (places[depth].object == spaces->unknown)
			break;
		depth++;
	}
	if (tally->by_process)
		places[depth++] = spaces_process(spaces, record);
	return depth;
}

static struct stack *stack_of(struct stack_tally *tally, const struct place *places, size_t depth)
{
	size_t size = depth * sizeof(*places);
	struct stack *stack;

	HASH_FIND(hh, tally->stacks, places, size, stack);
	if (!stack) {
		stack = xcalloc(1, sizeof(*stack) + size);
		stack->depth = depth;
		memcpy(stack->places, places, size);
		HASH_ADD_KEYPTR(hh, tally->stacks, stack->places, size, stack);
	}
	return stack;
}

void stack_tally_add(struct stack_tally *tally, struct spaces *spaces,
		     const struct ring_record *record)
{
	struct place places[DEEPEST_STACK + 1];

	if (record->kind != RECORD_SAMPLE) {
		spaces_follow(spaces, record);
		return;
	}
	struct stack *stack = stack_of(tally, places, trace(tally, spaces, record, places));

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

void stack_tally_clear(struct stack_tally *tally)
{
	struct stack *stack = tally->stacks;

	HASH_CLEAR(hh, tally->stacks);
	for (struct stack *next; stack; stack = next) {
		next = stack->hh.next;
		free(stack);
	}
}
