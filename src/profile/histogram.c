#include "profile/histogram.h"

static void trace_sample(struct trace *trace, size_t most, struct spaces *spaces,
			 const struct ring_record *record)
{
	struct call_walk walk = call_walk_of(record);
	enum level level = ring_record_level(record);
	uint64_t address = record->sample.address;

	trace->end = STACK_UNCHECKED;
	trace->depth = 1;
	trace->locations[0] = spaces_locate(spaces, record, address, level);
	while (trace->depth < most && call_walk_next(&walk, &address, &level)) {
		/* A call may be a function's last instruction, so look just before its return. */
		struct location caller =
			spaces_locate(spaces, record, address - !walk.interrupted, level);

		/* Code without frame pointers makes the rest of the kernel's chain wrong. */
		if (caller.object == spaces->unknown)
			break;
		trace->locations[trace->depth++] = caller;
	}
}

static size_t size_of(size_t depth)
{
	return sizeof(struct stack) + depth * sizeof(struct location);
}

struct stack *stack_of_sample(const struct stack_histogram *histogram, struct spaces *spaces,
			      const struct ring_record *sample)
{
	struct trace trace;

	trace_sample(&trace, histogram->depth, spaces, sample);
	struct stack *stack = xcalloc(1, size_of(trace.depth));

	if (histogram->by_process) {
		stack->process = spaces_process(spaces, sample);
		stack->pid = sample->pid;
	}
	stack->end = trace.end;
	stack->depth = trace.depth;
	memcpy(stack->locations, trace.locations, trace.depth * sizeof(*trace.locations));
	return stack;
}

static void add_weight(struct stack *sum, const struct stack *more)
{
	sum->samples += more->samples;
	sum->events += more->events;
	sum->readings += more->readings;
	sum->cycles += more->cycles;
	sum->instructions += more->instructions;
}

void stack_histogram_add_stack(struct stack_histogram *histogram, const struct stack *stack)
{
	size_t size = size_of(stack->depth), key_size = size - offsetof(struct stack, process);
	struct stack *kept;
	unsigned hash;

	HASH_VALUE(&stack->process, key_size, hash);
	HASH_FIND_BYHASHVALUE(hh, histogram->stacks, &stack->process, key_size, hash, kept);
	if (kept) {
		add_weight(kept, stack);
		return;
	}
	kept = memcpy(xcalloc(1, size), stack, size);
	HASH_ADD_KEYPTR_BYHASHVALUE(hh, histogram->stacks, &kept->process, key_size, hash, kept);
}

void stack_histogram_add(struct stack_histogram *histogram, struct spaces *spaces,
			 const struct ring_record *record)
{
	if (record->kind != RECORD_SAMPLE) {
		spaces_follow(spaces, record);
		return;
	}
	struct stack *stack = stack_of_sample(histogram, spaces, record);

	if (!record->for_ipc) {
		stack->samples = 1;
		stack->events = record->sample.period;
	}
	if (record->sample.has_counts) {
		stack->readings = 1;
		stack->cycles = record->sample.cycles;
		stack->instructions = record->sample.instructions;
	}
	stack_histogram_add_stack(histogram, stack);
	free(stack);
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
