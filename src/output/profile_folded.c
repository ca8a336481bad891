#include <inttypes.h>
#include <math.h>

#include "output/escape.h"
#include "output/profile.h"

static void put_stack(FILE *out, const struct profile_stack *stack, uint64_t count)
{
	if (stack->process) {
		escape_folded(out, stack->process);
		fputc(';', out);
	}
	if (stack->cut)
		fputs("[cut];", out);
	for (size_t level = stack->depth; level--;) {
		escape_folded(out, stack->frames[level]->function->symbol);
		fputc(level ? ';' : ' ', out);
	}
	fprintf(out, "%" PRIu64 "\n", count);
}

/*
 * Samples can have different periods. So each count is in proportion to the events of its stack,
 * and is rounded in such a way that the counts add up to the number of samples. Waits are in
 * microseconds.
 */
void profile_print_folded(FILE *out, const struct profile *profile)
{
	uint64_t events = 0, printed = 0;
	double all = profile->off_cpu ? (double)profile->events / 1000 : (double)profile->samples;

	for (size_t i = 0; profile->events && i < profile->stacks.len; i++) {
		const struct profile_stack *stack = profile->stacks.items[i];

		events += stack->weight.events;
		if (i + 1 < profile->stacks.len &&
		    stack->cut == profile->stacks.items[i + 1]->cut &&
		    !stack_compare_names(stack, profile->stacks.items[i + 1]))
			continue;
		uint64_t due = (uint64_t)round((double)events * all / (double)profile->events);

		if (due != printed)
			put_stack(out, stack, due - printed);
		printed = due;
	}
}
