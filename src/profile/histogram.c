#include "profile/histogram.h"

#include <sys/param.h>

#include "util/hash.h"

#define USUAL_BYTES ((size_t)32 << 20)

static size_t size_of(size_t depth)
{
	return sizeof(struct stack) + depth * sizeof(struct location);
}

/* `stack` has room for the histogram's depth. */
static void fill_stack(struct stack *stack, const struct stack_histogram *histogram,
		       struct spaces *spaces, const struct ring_record *sample)
{
	struct trace trace;

	trace_sample(&trace, histogram->depth, spaces, sample);
	memset(stack, 0, sizeof(*stack));
	if (histogram->by_process) {
		stack->process = spaces_process(spaces, sample);
		stack->pid = sample->pid;
	}
	stack->end = trace.end;
	stack->depth = trace.depth;
	memcpy(stack->locations, trace.locations, trace.depth * sizeof(*trace.locations));
}

static struct stack *copy_of(const struct stack *stack)
{
	return memcpy(xreallocarray(NULL, 1, size_of(stack->depth)), stack, size_of(stack->depth));
}

union stack_room {
	struct stack stack;
	char bytes[sizeof(struct stack) + DEEPEST_STACK * sizeof(struct location)];
};

struct stack *stack_of_sample(const struct stack_histogram *histogram, struct spaces *spaces,
			      const struct ring_record *sample)
{
	union stack_room room;

	fill_stack(&room.stack, histogram, spaces, sample);
	return copy_of(&room.stack);
}

static void add_weight(struct stack *sum, const struct stack *more)
{
	sum->samples += more->samples;
	sum->events += more->events;
	sum->readings += more->readings;
	sum->cycles += more->cycles;
	sum->instructions += more->instructions;
}

/* The location whose own share has the stack. For a wait, it is the one that entered the kernel. */
static struct location own_location(const struct stack_histogram *histogram,
				    const struct stack *stack)
{
	for (size_t level = 0; histogram->of_waits && level < stack->depth; level++)
		if (stack->locations[level].object->symbol_file.kind != OBJECT_KERNEL)
			return stack->locations[level];
	return stack->locations[0];
}

/* A stack that waits for another with the same own location. */
struct partner {
	struct {
		struct location location;
		struct object *process;
	} key;
	struct stack *stack; /* or NULL */
	UT_hash_handle hh;
};

/* Keeps one of the two, by chance in proportion to its events, and gives it the weight of both. */
static void merge_pair(struct stack_histogram *histogram, struct stack *a, struct stack *b)
{
	double draw = erand48(histogram->random) * ((double)a->events + (double)b->events);
	struct stack *kept = draw < (double)a->events ? a : b, *dropped = kept == a ? b : a;

	add_weight(kept, dropped);
	HASH_DEL(histogram->stacks, dropped);
	histogram->bytes -= size_of(dropped->depth);
	histogram->merged = true;
	free(dropped);
}

/* Merges in pairs the stacks that have at most so many samples. False if that was all of them. */
static bool merge_rare(struct stack_histogram *histogram, uint64_t most_samples, size_t goal)
{
	struct partner *room = xcalloc(HASH_COUNT(histogram->stacks), sizeof(*room));
	struct partner *unused = room, *partners = NULL, *partner;
	bool left_some = false;

	for (struct stack *stack = histogram->stacks, *next; stack && histogram->bytes > goal;
	     stack = next) {
		next = stack->hh.next;
		left_some |= stack->samples > most_samples;
		if (!stack->samples || stack->samples > most_samples)
			continue;
		unused->key.location = own_location(histogram, stack);
		unused->key.process = stack->process;
		HASH_FIND(hh, partners, &unused->key, sizeof(unused->key), partner);
		if (!partner) {
			partner = unused++;
			HASH_ADD(hh, partners, key, sizeof(partner->key), partner);
		}
		if (partner->stack)
			merge_pair(histogram, partner->stack, stack);
		partner->stack = partner->stack ? NULL : stack;
	}
	HASH_CLEAR(hh, partners);
	free(room);
	return left_some;
}

/*
 * In a compiler or an interpreter nearly every sample has a new stack. Merging the rarest keeps the
 * memory level. Each location's own weight stays exact, and that of its callers stays unbiased.
 */
static void shrink(struct stack_histogram *histogram)
{
	size_t goal = histogram->most_bytes / 4 * 3;

	for (uint64_t samples = 1; histogram->bytes > goal && merge_rare(histogram, samples, goal);)
		samples *= 2;
	/* Stacks that end in different places cannot be merged. */
	histogram->most_bytes = MAX(histogram->most_bytes, histogram->bytes / 7 * 8);
	alloc_trim();
}

void stack_histogram_add_stack(struct stack_histogram *histogram, const struct stack *stack)
{
	size_t size = size_of(stack->depth), key_size = size - offsetof(struct stack, process);
	struct stack *kept;
	unsigned hash = hash_words(&stack->process, key_size);

	HASH_FIND_BYHASHVALUE(hh, histogram->stacks, &stack->process, key_size, hash, kept);
	if (kept) {
		add_weight(kept, stack);
		return;
	}
	kept = copy_of(stack);
	HASH_ADD_KEYPTR_BYHASHVALUE(hh, histogram->stacks, &kept->process, key_size, hash, kept);
	histogram->bytes += size;
	if (!histogram->most_bytes)
		histogram->most_bytes = USUAL_BYTES;
	if (histogram->bytes > histogram->most_bytes)
		shrink(histogram);
}

void stack_histogram_add(struct stack_histogram *histogram, struct spaces *spaces,
			 const struct ring_record *record)
{
	if (record->kind != RECORD_SAMPLE) {
		spaces_follow(spaces, record);
		return;
	}
	union stack_room room;
	struct stack *stack = &room.stack;

	fill_stack(stack, histogram, spaces, record);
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
}

void stack_histogram_clear(struct stack_histogram *histogram)
{
	struct stack *stack = histogram->stacks;

	HASH_CLEAR(hh, histogram->stacks);
	for (struct stack *next; stack; stack = next) {
		next = stack->hh.next;
		free(stack);
	}
	histogram->bytes = 0;
	histogram->merged = false;
}
