#include "unit.h"

#include "model/formula.h"
#include "util/text.h"

#define TEXT_SIZE 8192

static struct value values[3]; /* of a, b and c */

static struct value look_up(size_t name, const void *formula)
{
	return values[((const struct formula *)formula)->names.items[name][0] - 'a'];
}

static struct value evaluate(const char *text)
{
	struct formula formula;
	struct error error;

	if (!formula_parse(&formula, text, &error))
		fail_msg("%s: %s", text, error.text);
	struct value value = formula_evaluate(&formula, look_up, &formula);

	formula_done(&formula);
	return value;
}

static void assert_refused(const char *text, const char *words)
{
	struct formula formula;
	struct error error;

	assert_false(formula_parse(&formula, text, &error));
	assert_holds(error.text, words);
	formula_done(&formula);
}

TEST(precedence_and_direction)
{
	assert_near(evaluate("2 + 3 * 4").number, 14, 0);
	assert_near(evaluate("100 / 10 / 5").number, 2, 0);
	assert_near(evaluate("10 - 3 - 2").number, 5, 0);
	assert_near(evaluate("-(1 + 2) * -2").number, 6, 0);
	assert_near(evaluate("min(4, max(1, 2, 3)) + 1e-1 + .4").number, 3.5, 1e-15);
}

TEST(a_hyphen_joins_a_name)
{
	struct formula formula;
	struct error error;

	assert_true(formula_parse(&formula, "L1-dcache-loads:u - branch-misses", &error));
	assert_int_equal(formula.names.len, 2);
	assert_string_equal(formula.names.items[0], "L1-dcache-loads:u");
	formula_done(&formula);
	assert_refused("2-1", "subtraction takes spaces");
}

TEST(the_weakest_status_and_least_coverage_pass_through)
{
	values[0] = (struct value){ 6, 1, PTOP_EXACT };
	values[1] = (struct value){ 3, 0.25, PTOP_SCALED };
	values[2] = value_unknown(PTOP_DENIED);
	assert_int_equal(evaluate("a / b").status, PTOP_SCALED);
	assert_near(evaluate("a / b").coverage, 0.25, 0);
	assert_int_equal(evaluate("a + 0 * c").status, PTOP_DENIED);
	assert_int_equal(evaluate("a / c").status, PTOP_DENIED);
	assert_int_equal(evaluate("max(a, c)").status, PTOP_DENIED);
}

TEST(division_by_zero_is_undefined_wherever_it_stands)
{
	values[0] = (struct value){ 0, 1, PTOP_IDLE };
	assert_int_equal(evaluate("a / a").status, PTOP_UNDEFINED);
	assert_int_equal(evaluate("min(1, 1 / a)").status, PTOP_UNDEFINED);
	assert_int_equal(evaluate("1e308 * 1e308").status, PTOP_UNDEFINED);
	assert_int_equal(evaluate("100 * a").status, PTOP_IDLE);
	assert_int_equal(evaluate("1 - a").status, PTOP_EXACT);
}

TEST(mistakes_are_named)
{
	assert_refused("", "ends where");
	assert_refused("a +", "ends where");
	assert_refused("(a", "\")\"");
	assert_refused("a b", "expected +, -, * or /");
	assert_refused("sqrt(a)", "unknown function \"sqrt\"");
	assert_refused("min(a)", "second argument");
	assert_refused("1,5 * a", "at \",5");
	assert_refused("cpu/event=0x3c/ * 2", "short name from [events]");
	assert_refused("msr/tsc/", "short name from [events]");
}

TEST(logic_is_looser_than_comparisons_and_a_choice_is_loosest)
{
	assert_near(evaluate("1 + 1 > 1 & 2 * 2 < 5").number, 1, 0);
	assert_near(evaluate("1 | 1 & 0").number, 1, 0);
	assert_near(evaluate("1 | 1 ^ 1").number, 1, 0);
	assert_near(evaluate("2 & 4").number, 1, 0);
	assert_near(evaluate("2 ^ 4").number, 0, 0);
	assert_near(evaluate("(2 <= 2) + (2 >= 3) + (2 < 2)").number, 1, 0);
	assert_near(evaluate("7.9 % 4 * 2").number, 6, 0);
	assert_near(evaluate("1 + 2 if 0 else 3 if 1 > 0 else 4").number, 3, 0);
	assert_near(evaluate("d_ratio(1 if 1 else 2, 4)").number, 0.25, 0);
	assert_int_equal(evaluate("d_ratio(1, 0)").status, PTOP_UNDEFINED);
	assert_int_equal(evaluate("1 % 0").status, PTOP_UNDEFINED);
	assert_refused("a if b", "\"else\"");
	assert_refused("d_ratio(a, b, c)", "\")\"");
	assert_refused("a * #", "constant");
}

TEST(only_what_the_result_depends_on_gives_its_status)
{
	values[0] = (struct value){ 6, 1, PTOP_EXACT };
	values[1] = (struct value){ 3, 0.25, PTOP_SCALED };
	values[2] = value_unknown(PTOP_DENIED);
	assert_int_equal(evaluate("a if a > 1 else c").status, PTOP_EXACT);
	assert_int_equal(evaluate("a if a > 9 else c").status, PTOP_DENIED);
	assert_int_equal(evaluate("a if c else a").status, PTOP_DENIED);
	assert_near(evaluate("a if b else 1 / 0").coverage, 0.25, 0);
	assert_int_equal(evaluate("c > 1").status, PTOP_DENIED);
	assert_int_equal(evaluate("c > 1 | b > 1").status, PTOP_SCALED);
	assert_near(evaluate("c > 1 | b > 1").number, 1, 0);
	assert_int_equal(evaluate("c > 1 | b > 5").status, PTOP_DENIED);
	assert_int_equal(evaluate("a > 9 & c < 1").status, PTOP_EXACT);
	assert_near(evaluate("a > 9 & c < 1").number, 0, 0);
	assert_int_equal(evaluate("a > 1 & c < 1").status, PTOP_DENIED);
}

TEST(names_take_the_escapes_of_perfs_tables)
{
	static const char *const names[] = { "cpu/x.y,cmask=1/k",
					     "topdown-fe-bound",
					     "#SMT_on",
					     "#has_event(cycles-t)",
					     "if",
					     "else" };
	struct formula formula;
	struct error error;

	assert_true(formula_parse(&formula,
				  "cpu@x.y\\,cmask\\=1@k / topdown\\-fe\\-bound if #SMT_on & "
				  "has_event(cycles\\-t) else if + else",
				  &error));
	assert_int_equal(formula.names.len, ARRAY_LEN(names));
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		assert_string_equal(formula.names.items[i], names[i]);
	formula_done(&formula);
}

static bool replace(const char *name, char **text, void *context, struct error *error)
{
	(void)context;
	if (!strcmp(name, "#two"))
		*text = xstrdup("2");
	else if (!strcmp(name, "sum"))
		*text = xstrdup("a + b");
	return strcmp(name, "bad") != 0 || fail(error, "refused");
}

static void assert_rewritten(const char *text, const char *expected)
{
	struct error error;
	char *rewritten = formula_rewrite(text, replace, NULL, &error);

	assert_string_equal(rewritten ? rewritten : error.text, expected);
	free(rewritten);
}

TEST(rewriting_folds_constants_and_drops_dead_branches)
{
	assert_rewritten("(a if #two > 1 else b) / (#two * 3)", "a / 6");
	assert_rewritten("c / sum - (sum)", "c / (a + b) - (a + b)");
	assert_rewritten("(a if c else b) * -sum", "(a if c else b) * -(a + b)");
	assert_rewritten("0 * a + min(1, 1 / 0)", "0 * a + min(1, 0 / 0)");
	assert_rewritten("cpu@a\\-b\\,c\\=1@ + \\1\\%", "cpu@a-b\\,c\\=1@ + \\1\\%");
	assert_rewritten("1 + bad", "refused");
}

/* Writes a random formula of all the operators, with brackets only here and there. */
static void generate_loosely(uint64_t *seed, int depth, char *text)
{
	static const char *const leaves[] = { "a", "b", "c", "0", "1", "-2", "0.1", "-a" };
	static const char *const symbols[] = { "+", "-", "*", "/", "%", "<", ">=", "&", "|", "^" };
	bool choice = depth && !random_below(seed, 5);
	bool bracket = choice || random_below(seed, 2);

	if (!depth) {
		text_append(text, TEXT_SIZE, "%s", leaves[random_below(seed, ARRAY_LEN(leaves))]);
		return;
	}
	text_append(text, TEXT_SIZE, "%s", bracket ? "(" : "");
	for (int i = 0; i < 2 + choice; i++) {
		if (i)
			text_append(text, TEXT_SIZE, " %s ",
				    !choice  ? symbols[random_below(seed, ARRAY_LEN(symbols))]
				    : i == 1 ? "if"
					     : "else");
		generate_loosely(seed, (int)random_below(seed, (uint64_t)depth), text);
	}
	text_append(text, TEXT_SIZE, "%s", bracket ? ")" : "");
}

TEST(a_rewritten_formula_has_the_same_value)
{
	uint64_t seed = 5;

	for (int i = 0; i < 5000; i++) {
		char text[TEXT_SIZE] = "";
		struct error error;

		for (int name = 0; name < 3; name++)
			values[name] =
				(struct value){ (double)random_below(&seed, 5), 1,
						random_below(&seed, 9) ? PTOP_EXACT : PTOP_DENIED };
		generate_loosely(&seed, 7, text);
		char *rewritten = formula_rewrite(text, NULL, NULL, &error);
		struct value before = evaluate(text), after = evaluate(rewritten);

		if (before.number != after.number || value_known(before) != value_known(after))
			fail_msg("%s became %s", text, rewritten);
		free(rewritten);
	}
}

static void nest(char *text, int depth)
{
	*text = '\0';
	for (int i = 0; i < depth; i++)
		text_append(text, TEXT_SIZE, "1 + 1 * max(0, ");
	text_append(text, TEXT_SIZE, "1 + 1 * 1");
	for (int i = 0; i < depth; i++)
		text_append(text, TEXT_SIZE, ")");
}

TEST(brackets_nest_64_deep_and_no_more)
{
	char text[TEXT_SIZE];

	nest(text, 64);
	assert_near(evaluate(text).number, 66, 0);
	nest(text, 65);
	assert_refused(text, "over 64 deep");
	/* This leaves the most operands waiting at each level. */
	*text = '\0';
	for (int i = 0; i < 64; i++)
		text_append(text, TEXT_SIZE, "1 if 1 | 1 ^ 1 & 1 < 1 + 1 * max(1, ");
	text_append(text, TEXT_SIZE, "1");
	for (int i = 0; i < 64; i++)
		text_append(text, TEXT_SIZE, ") else 0");
	assert_near(evaluate(text).number, 1, 0);
}

/* Writes a random formula, and gives its value worked out directly. */
static double generate(uint64_t *seed, int depth, char *text)
{
	uint64_t kind = random_below(seed, depth ? 8 : 2);

	if (kind < 2) {
		uint64_t pick = random_below(seed, 3);

		text_append(text, TEXT_SIZE, "%c", (int)((kind ? 'a' : '0') + pick));
		return kind ? values[pick].number : (double)pick;
	}
	text_append(text, TEXT_SIZE, "%s(", kind == 6 ? "min" : kind == 7 ? "max" : "");
	double left = generate(seed, depth - 1, text);

	text_append(text, TEXT_SIZE, " %c ", "+-*/,,"[kind - 2]);
	double right = generate(seed, depth - 1, text);
	double results[] = { left + right,      left - right,
			     left * right,      right != 0 ? left / right : (double)NAN,
			     fmin(left, right), fmax(left, right) };

	text_append(text, TEXT_SIZE, ")");
	return isnan(left + right) ? (double)NAN : results[kind - 2];
}

TEST(random_formulas_match_direct_arithmetic)
{
	uint64_t seed = 3;

	for (int i = 0; i < 5000; i++) {
		char text[TEXT_SIZE] = "";

		for (int name = 0; name < 3; name++)
			values[name] =
				(struct value){ (double)random_below(&seed, 1000), 1, PTOP_EXACT };
		double truth = generate(&seed, 5, text);
		struct value value = evaluate(text);

		assert_int_equal(value.status, isnan(truth) ? PTOP_UNDEFINED : PTOP_EXACT);
		if (!isnan(truth))
			assert_near(value.number, truth, 0);
	}
}

TEST(random_text_is_parsed_or_refused_in_words)
{
	static const char alphabet[] = "abc01.e+-*/(), \xff";
	uint64_t seed = 4;

	for (int i = 0; i < 50000; i++) {
		char text[16] = "";
		struct formula formula;
		struct error error = { "" };

		for (uint64_t at = random_below(&seed, sizeof(text)); at--;)
			text[at] = alphabet[random_below(&seed, sizeof(alphabet) - 1)];
		assert_true(formula_parse(&formula, text, &error) ? formula.steps.len > 0
								  : *error.text != 0);
		formula_done(&formula);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(precedence_and_direction),
		cmocka_unit_test(a_hyphen_joins_a_name),
		cmocka_unit_test(the_weakest_status_and_least_coverage_pass_through),
		cmocka_unit_test(division_by_zero_is_undefined_wherever_it_stands),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(logic_is_looser_than_comparisons_and_a_choice_is_loosest),
		cmocka_unit_test(only_what_the_result_depends_on_gives_its_status),
		cmocka_unit_test(names_take_the_escapes_of_perfs_tables),
		cmocka_unit_test(rewriting_folds_constants_and_drops_dead_branches),
		cmocka_unit_test(a_rewritten_formula_has_the_same_value),
		cmocka_unit_test(brackets_nest_64_deep_and_no_more),
		cmocka_unit_test(random_formulas_match_direct_arithmetic),
		cmocka_unit_test(random_text_is_parsed_or_refused_in_words),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
