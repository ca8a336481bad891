#include "profile/stack_notes.h"

#include <math.h>

#define SHARE_WORTH_A_NOTE 0.05
#define SAMPLES_WORTH_A_NOTE 20

/* The stacks that end in one way; and for those that are cut, in one object. */
struct ending {
	enum stack_end end;
	const struct object *object;
	uint64_t samples, events;
};

typedef VEC(struct ending) endings;

static struct ending *ending_of(endings *all, const struct stack *stack)
{
	const struct object *object =
		stack->end == STACK_CUT ? stack->locations[stack->depth - 1].object : NULL;

	vec_each(known, all)
		if (known->end == stack->end && known->object == object)
			return known;
	struct ending *added = vec_push(all);

	*added = (struct ending){ stack->end, object };
	return added;
}

static char *explain(const struct ending *ending, double percent)
{
	if (ending->end == STACK_TOO_DEEP)
		return xasprintf(
			"%.0f%% of the stacks are cut: they reach beyond a sample's copy of "
			"the stack, so the outermost functions' totals are too low",
			percent);
	if (ending->object->symbol_file.kind == OBJECT_JIT)
		return xasprintf(
			"%.0f%% of the stacks are cut in generated code (have the JIT keep "
			"frame pointers: Java takes -XX:+PreserveFramePointer)",
			percent);
	return xasprintf("%.0f%% of the stacks are cut in %s: no usable unwinding table or frame "
			 "pointer leads further",
			 percent, ending->object->path);
}

void stack_notes_add(struct profile *profile, const struct stack_histogram *histograms,
		     size_t count)
{
	endings all = { 0 };
	uint64_t checked = 0, whole = 0;
	bool merged = false;

	for (size_t i = 0; i < count; i++) {
		merged |= histograms[i].merged;
		for (const struct stack *stack = histograms[i].stacks; stack;
		     stack = stack->hh.next) {
			struct ending *ending = ending_of(&all, stack);

			ending->samples += stack->samples;
			ending->events += stack->events;
			checked += stack->end == STACK_UNCHECKED ? 0 : stack->events;
			whole += stack->end == STACK_WHOLE ? stack->events : 0;
		}
	}
	profile->whole_stacks = checked ? (double)whole / (double)checked : (double)NAN;
	vec_each(ending, &all) {
		double share = checked ? (double)ending->events / (double)checked : 0;

		if (stack_end_is_cut(ending->end) && ending->samples >= SAMPLES_WORTH_A_NOTE &&
		    share >= SHARE_WORTH_A_NOTE)
			*vec_push(&profile->notes) = explain(ending, 100 * share);
	}
	if (merged)
		*vec_push(&profile->notes) =
			xstrdup("rare stacks were merged to keep the memory level: each function's "
				"own share is unchanged, and its total is from fewer samples");
	vec_free(&all);
}
