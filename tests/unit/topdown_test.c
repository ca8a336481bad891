/* The choice of the worst node of a top-down tree, and the verdict. */
#include "unit.h"

#include "view/topdown_path.h"

enum {
	ROOT,
	RETIRING,
	FRONT,
	BACK,
	MEMORY,
	L2,
	L3,
	DRAM,
	CORE,
	NODES
};

#define NODE(text, above, depth, after) \
	.label = (char *)(text), .parent = (above), .level = (depth), .end = (after), .limit = 10

static struct topdown_node nodes[NODES] = {
	{ NODE("", NO_NODE, 0, NODES) },
	{ NODE("retiring", ROOT, 1, FRONT), .phrase = "do useful work", .useful = true },
	{ NODE("front-end bound", ROOT, 1, BACK), .phrase = "wait for instructions" },
	{ NODE("back-end bound", ROOT, 1, NODES) },
	{ NODE("memory bound", BACK, 2, CORE), .phrase = "wait for memory" },
	{ NODE("L2 bound", MEMORY, 3, L3) },
	{ NODE("L3 bound", MEMORY, 3, DRAM) },
	{ NODE("DRAM bound", MEMORY, 3, CORE) },
	{ NODE("core bound", BACK, 2, NODES) },
};
static const struct topdown tree = { .nodes = { nodes, NODES }, .depth = 3 };

struct watch {
	struct value values[NODES];
	struct topdown_choice choices[NODES];
	char verdict[TOPDOWN_VERDICT_SIZE];
};

/* A negative share stands for a node that has had no counter. */
static const char *judge(struct watch *watch, const double *shares)
{
	for (int i = RETIRING; i < NODES; i++)
		watch->values[i] = shares[i - 1] < 0
					   ? value_unknown(PTOP_NOT_COUNTED)
					   : (struct value){ shares[i - 1], 1, PTOP_EXACT };
	topdown_judge(&tree, watch->values, watch->choices);
	return topdown_verdict(&tree, watch->values, watch->choices, ROOT, watch->verdict)
		       ? watch->verdict
		       : "none";
}

#define JUDGE(watch, ...) judge(watch, (const double[NODES - 1]){ __VA_ARGS__ })
#define FIRST(...) JUDGE(&(struct watch){ .verdict = "" }, __VA_ARGS__)

TEST(the_verdict_names_the_worst_path)
{
	assert_string_equal(FIRST(30, 10, 60, 48, 5, 5, 30, 12),
			    "48% of slots wait for memory, mostly DRAM");
	assert_string_equal(FIRST(30, 10, 60, 48, 12, 15, 14, 12),
			    "48% of slots wait for memory, partly L3");
	assert_string_equal(FIRST(30, 10, 60, 48, 1, 1, 1, 12), "48% of slots wait for memory");
	assert_string_equal(FIRST(30, 10, 60, 12, 1, 1, 9, 48), "48% of slots are core bound");
}

TEST(useful_work_is_the_verdict_only_when_little_is_lost)
{
	assert_string_equal(FIRST(60, 30, 10), "30% of slots wait for instructions");
	assert_string_equal(FIRST(85, 10, 5), "85% of slots do useful work");
}

TEST(no_child_is_chosen_while_one_is_uncounted)
{
	assert_string_equal(FIRST(30, 10, -1), "none");
	assert_string_equal(FIRST(30, 10, 60, 48, 5, 9, -1, 12), "48% of slots wait for memory");
}

TEST(no_node_is_most_of_its_parent_beside_one_that_is_denied)
{
	struct watch watch = { .verdict = "" };

	assert_string_equal(JUDGE(&watch, 30, 10, 60, 48, 1, 5, 0, 12),
			    "48% of slots wait for memory, mostly L3");
	watch.values[DRAM] = value_unknown(PTOP_DENIED);
	assert_true(topdown_verdict(&tree, watch.values, watch.choices, ROOT, watch.verdict));
	assert_string_equal(watch.verdict, "48% of slots wait for memory, partly L3");
}

TEST(noise_between_equals_never_moves_the_path)
{
	struct watch watch = { .verdict = "" };
	uint64_t seed = 16;

	JUDGE(&watch, 20, 39, 41);
	for (int frame = 0; frame < 1000; frame++) {
		double lean = (double)random_below(&seed, 190) / 100 - 0.95;

		/* Two frames in every five are far off, as in a brief phase of the program. */
		lean = frame % 5 < 2 ? 20 : lean;
		JUDGE(&watch, 20, 40 + lean, 40 - lean);
		assert_int_equal(topdown_worst_child(watch.choices, ROOT), BACK);
	}
}

TEST(a_lasting_change_moves_the_path_in_the_third_frame)
{
	struct watch watch = { .verdict = "" };

	JUDGE(&watch, 30, 10, 60, 48, 5, 5, 30, 12);
	for (int frame = 1; frame <= 3; frame++) {
		JUDGE(&watch, 30, 60, 10, 8, 1, 1, 5, 2);
		assert_int_equal(topdown_worst_child(watch.choices, ROOT),
				 frame < 3 ? BACK : FRONT);
	}
}

TEST(a_node_is_over_its_limit_only_with_its_ancestors)
{
	struct watch watch = { .verdict = "" };

	JUDGE(&watch, 70, 10, 20, 8, 1, 1, 30, 12);
	assert_true(topdown_is_over_limit(&tree, watch.values, CORE));
	assert_false(topdown_is_over_limit(&tree, watch.values, DRAM));
	assert_false(topdown_is_over_limit(&tree, watch.values, RETIRING));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_verdict_names_the_worst_path),
		cmocka_unit_test(useful_work_is_the_verdict_only_when_little_is_lost),
		cmocka_unit_test(no_child_is_chosen_while_one_is_uncounted),
		cmocka_unit_test(no_node_is_most_of_its_parent_beside_one_that_is_denied),
		cmocka_unit_test(noise_between_equals_never_moves_the_path),
		cmocka_unit_test(a_lasting_change_moves_the_path_in_the_third_frame),
		cmocka_unit_test(a_node_is_over_its_limit_only_with_its_ancestors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
