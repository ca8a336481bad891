/* The histogram of stacks, on stacks that are made here. */
#include <math.h>

#include "../unit/unit.h"
#include "profile/histogram.h"

#define DEPTH 8
#define LEAVES 50
#define SAMPLES 200000
#define BUDGET ((size_t)1 << 20)

struct sums {
	uint64_t samples, by_leaf[LEAVES];
	double events, under_caller, cut;
};

static void add_up(struct sums *sums, const struct stack *stack)
{
	sums->samples += stack->samples;
	sums->by_leaf[stack->locations[0].offset] += stack->events;
	sums->events += (double)stack->events;
	sums->under_caller += stack->locations[DEPTH - 1].offset ? (double)stack->events : 0;
	sums->cut += stack->end == STACK_CUT ? (double)stack->events : 0;
}

TEST(merging_keeps_the_memory_level_and_the_shares_true)
{
	struct stack_histogram histogram = { DEEPEST_STACK, .most_bytes = BUDGET };
	struct stack *stack = xcalloc(1, sizeof(*stack) + DEPTH * sizeof(struct location));
	struct sums given = { 0 }, kept = { 0 };
	uint64_t seed = 1;

	stack->depth = DEPTH;
	stack->samples = 1;
	for (uintptr_t i = 0; i < SAMPLES; i++) {
		/* The caller's samples are rarer and heavier, and most come late. */
		bool under_caller = random_below(&seed, 2 * (uint64_t)SAMPLES) < i;

		stack->events = under_caller ? 3000 : 1000;
		stack->end = random_below(&seed, 10) ? STACK_WHOLE : STACK_CUT;
		stack->locations[0].offset = (uintptr_t)random_below(&seed, LEAVES);
		stack->locations[1].offset = i;
		stack->locations[DEPTH - 1].offset = under_caller;
		add_up(&given, stack);
		stack_histogram_add_stack(&histogram, stack);
		assert_true(histogram.bytes <= BUDGET);
	}
	for (const struct stack *each = histogram.stacks; each; each = each->hh.next)
		add_up(&kept, each);
	/* Four standard errors of a share among half as many stacks, since their weights differ. */
	double margin = 4 * 0.5 / sqrt(HASH_COUNT(histogram.stacks) / 2.0);

	assert_true(histogram.merged && margin < 0.06);
	assert_int_equal(kept.samples, SAMPLES);
	assert_memory_equal(kept.by_leaf, given.by_leaf, sizeof(kept.by_leaf));
	assert_true(fabs(kept.under_caller - given.under_caller) / given.events < margin);
	assert_true(fabs(kept.cut - given.cut) / given.events < margin);
	stack_histogram_clear(&histogram);
	free(stack);
}

TEST(stacks_that_end_in_different_places_are_never_merged)
{
	struct stack_histogram histogram = { DEEPEST_STACK, .most_bytes = 4096 };
	struct stack *stack = xcalloc(1, sizeof(*stack) + sizeof(struct location));

	stack->depth = stack->samples = stack->events = 1;
	for (uintptr_t i = 0; i < 10000; i++) {
		stack->locations[0].offset = i;
		stack_histogram_add_stack(&histogram, stack);
	}
	assert_false(histogram.merged);
	assert_int_equal(HASH_COUNT(histogram.stacks), 10000);
	stack_histogram_clear(&histogram);
	free(stack);
}

TEST(merged_waits_stay_with_the_function_that_entered_the_kernel)
{
	struct stack_histogram histogram = { DEEPEST_STACK, .most_bytes = BUDGET,
					     .of_waits = true };
	struct object kernel = { .symbol_file.kind = OBJECT_KERNEL };
	struct object program = { .symbol_file.kind = OBJECT_FILE };
	struct stack *stack = xcalloc(1, sizeof(*stack) + 3 * sizeof(struct location));
	uint64_t given[LEAVES] = { 0 }, kept[LEAVES] = { 0 };

	stack->depth = 3;
	stack->samples = stack->events = 1;
	stack->locations[0].object = &kernel;
	for (uintptr_t i = 0; i < SAMPLES; i++) {
		stack->locations[1] = (struct location){ &program, i % LEAVES };
		stack->locations[2] = (struct location){ &program, i };
		given[i % LEAVES]++;
		stack_histogram_add_stack(&histogram, stack);
	}
	for (const struct stack *each = histogram.stacks; each; each = each->hh.next)
		kept[each->locations[1].offset] += each->events;
	assert_true(histogram.merged);
	assert_memory_equal(kept, given, sizeof(kept));
	stack_histogram_clear(&histogram);
	free(stack);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merging_keeps_the_memory_level_and_the_shares_true),
		cmocka_unit_test(stacks_that_end_in_different_places_are_never_merged),
		cmocka_unit_test(merged_waits_stay_with_the_function_that_entered_the_kernel),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
