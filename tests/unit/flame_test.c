/* The trees of a profile's stacks, and the layout of its flame graph. */
#include "unit.h"

#include "util/text.h"
#include "view/call_outline.h"
#include "view/flame.h"
#include "view/function_search.h"
#include "view/short_name.h"

static const struct stack_frame *frame_of(struct profile *profile, const char *name)
{
	vec_each(frame, &profile->frames)
		if (!strcmp((*frame)->function->symbol, name))
			return *frame;
	struct function *function = xcalloc(1, sizeof(*function));
	struct stack_frame *frame = xcalloc(1, sizeof(*frame));

	*function = (struct function){ .symbol = xstrdup(name),
				       .object = xstrdup("program"),
				       .kernel = *name == '_' };
	frame->function = function;
	*vec_push(&profile->functions) = function;
	*vec_push(&profile->frames) = frame;
	return frame;
}

/* The text has the outermost function first. Names that start with _ are the kernel's. */
static struct profile_stack *add_stack(struct profile *profile, const char *text, uint64_t events)
{
	size_t depth = 1;

	for (const char *at = text; *at; at++)
		depth += *at == ' ';
	struct profile_stack *stack =
		xcalloc(1, sizeof(*stack) + depth * sizeof(struct stack_frame *));
	char *copy = xstrdup(text), *rest = copy;

	stack->weight = (struct weight){ .samples = events, .events = events };
	stack->depth = depth;
	while (depth--)
		stack->frames[depth] = frame_of(profile, strsep(&rest, " "));
	free(copy);
	return *vec_push(&profile->stacks) = stack;
}

struct known_stack {
	const char *text;
	uint64_t events;
};

static struct profile *profile_of(const struct known_stack *stacks)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	for (; stacks->text; stacks++) {
		bool cut = *stacks->text == '?';

		add_stack(profile, stacks->text + cut, stacks->events)->cut = cut;
	}
	profile_total(profile);
	return profile;
}

#define PROFILE(...) profile_of((const struct known_stack[]){ __VA_ARGS__, { NULL } })

static const struct function *function_of(struct profile *profile, const char *name)
{
	return frame_of(profile, name)->function;
}

static void assert_row(struct flame *flame, int depth, const char *expected)
{
	char text[512] = "";

	flame_lay_out(flame, flame->width, 100);
	vec_each(box, &flame->boxes)
		if (box->depth == depth)
			text_append(text, sizeof(text), "%s%s%s:%d+%d", *text ? " " : "",
				    box->node ? box->node->name : "...",
				    box->node && box->node->folded ? "*" : "", box->x, box->width);
	assert_string_equal(text, expected);
}

TEST(widths_are_shares_and_narrow_frames_are_pooled)
{
	struct profile *profile = PROFILE({ "main parse", 300 }, { "main emit", 500 },
					  { "main", 100 }, { "main x", 40 }, { "main y", 60 });
	struct flame flame = { .width = 10 };

	flame_set_profile(&flame, profile, true);
	assert_row(&flame, 1, "main:0+10");
	assert_row(&flame, 2, "emit:0+5 parse:5+3 ...:8+1");
	flame_done(&flame);
	profile_free(profile);
}

TEST(kernel_frames_fold_into_their_system_call)
{
	struct profile *profile =
		PROFILE({ "read _entry_64 _x64_sys_call __x64_sys_read _copy", 3 },
			{ "read _entry_64 _x64_sys_call __x64_sys_read _lock", 3 },
			{ "read _entry_64", 2 }, { "_kthread _worker", 2 });
	struct flame flame = { .width = 10 };

	flame_set_profile(&flame, profile, true);
	assert_row(&flame, 2, "_worker:0+2 __x64_sys_read*:2+6 _entry_64*:8+2");
	assert_row(&flame, 3, "");
	assert_string_equal(call_tree_locate(&flame.tree, function_of(profile, "_copy"))->name,
			    "__x64_sys_read");
	flame_set_profile(&flame, profile, false);
	assert_row(&flame, 5, "_copy:2+3 _lock:5+3");
	flame_done(&flame);
	profile_free(profile);
}

TEST(cut_stacks_and_processes_stand_apart)
{
	struct profile *profile = PROFILE({ "main work", 6 }, { "?work", 4 });
	struct flame flame = { .width = 10 };

	flame_set_profile(&flame, profile, true);
	assert_row(&flame, 1, "main:0+6 [cut]:6+4");
	vec_each(stack, &profile->stacks)
		(*stack)->process = (*stack)->cut ? "awk" : "sed";
	flame_set_profile(&flame, profile, true);
	assert_row(&flame, 1, "awk:0+4 sed:4+6");
	assert_row(&flame, 2, "[cut]:0+4 main:4+6");
	flame_done(&flame);
	profile_free(profile);
}

TEST(the_cursor_moves_and_zooms)
{
	struct profile *profile = PROFILE({ "main a deep", 30 }, { "main b wide", 50 },
					  { "main b thin", 19 }, { "main b thin speck", 1 });
	struct flame flame = { .width = 10 };

	flame_set_profile(&flame, profile, true);
	flame_move_down(&flame, 1000);
	assert_string_equal(flame.cursor->name, "wide");
	flame_move_right(&flame, false);
	assert_string_equal(flame.cursor->name, "thin");
	flame_move_down(&flame, -2);
	flame_move_down(&flame, 2);
	assert_string_equal(flame.cursor->name, "thin");
	flame_move_right(&flame, false);
	flame_move_right(&flame, false);
	assert_string_equal(flame.cursor->name, "deep");
	flame_move_right(&flame, true);
	flame_zoom_in(&flame);
	assert_row(&flame, 2, "b:0+10");
	assert_row(&flame, 3, "thin:0+10");
	flame_move_down(&flame, 1);
	assert_row(&flame, 4, "speck:0+10");
	for (int i = 0; i < 3; i++)
		assert_true(flame_zoom_out(&flame));
	assert_false(flame_zoom_out(&flame));
	assert_row(&flame, 2, "a:0+3 b:3+7");
	flame_done(&flame);
	profile_free(profile);
}

TEST(the_place_outlasts_a_profile_that_lacks_it)
{
	struct profile *with = PROFILE({ "main a", 1 }, { "main b c", 3 });
	struct profile *without = PROFILE({ "main z", 1 }, { "main b", 3 });
	struct flame flame = { .width = 10 };

	flame_set_profile(&flame, with, true);
	flame_reveal(&flame, call_tree_locate(&flame.tree, function_of(with, "c")), true);
	flame_zoom_in(&flame);
	flame_set_profile(&flame, without, true);
	assert_string_equal(flame.cursor->name, "b");
	flame_set_profile(&flame, with, true);
	assert_string_equal(flame.cursor->name, "c");
	assert_ptr_equal(flame.zoom, flame.cursor);
	flame_done(&flame);
	profile_free(with);
	profile_free(without);
}

TEST(the_place_outlasts_a_change_of_its_callers)
{
	struct profile *unnamed = PROFILE({ "start libc main a", 1 }, { "start libc main b", 3 });
	struct profile *named =
		PROFILE({ "start init call main a", 1 }, { "start init call main b", 3 });
	struct flame flame = { .width = 10 };

	flame_set_profile(&flame, unnamed, true);
	flame_reveal(&flame, call_tree_locate(&flame.tree, function_of(unnamed, "main")), true);
	flame_zoom_in(&flame);
	flame_select(&flame, call_tree_locate(&flame.tree, function_of(unnamed, "a")));
	flame_set_profile(&flame, named, true);
	assert_string_equal(flame.zoom->name, "main");
	assert_string_equal(flame.cursor->name, "a");
	flame_done(&flame);
	profile_free(unnamed);
	profile_free(named);
}

static void assert_outline(const struct call_outline *outline, const char *expected)
{
	char text[512] = "";

	vec_each(line, &outline->lines)
		text_append(text, sizeof(text), "%s%d%s=%d%s", *text ? " " : "", line->node->depth,
			    line->node->name, (int)line->node->total.events,
			    line->has_children && !line->open ? "+" : "");
	assert_string_equal(text, expected);
}

TEST(a_recursive_function_counts_once_among_its_callers)
{
	struct profile *profile = PROFILE({ "main f f g", 6 }, { "main h f", 3 }, { "?f g", 1 });
	struct call_outline outline = { 0 };
	struct function_search search = { "F" };

	call_outline_set(&outline, profile, function_of(profile, "f"), true);
	assert_outline(&outline, "0f=10 1main=6 1h=3+ 1[cut]=1 0f=10 1f=6 2g=6 1g=1");
	call_outline_move_to(&outline, 2);
	call_outline_open(&outline);
	call_outline_set(&outline, profile, function_of(profile, "f"), true);
	assert_outline(&outline, "0f=10 1main=6 1h=3 2main=3 1[cut]=1 0f=10 1f=6 2g=6 1g=1");
	call_outline_open(&outline);
	call_outline_close(&outline);
	assert_int_equal(outline.cursor, 2);
	function_search_run(&search, profile);
	assert_int_equal(search.count, 1);
	assert_int_equal(search.total.events, 10);
	function_search_run(&search, NULL);
	call_outline_done(&outline);
	profile_free(profile);
}

static void assert_short(const char *name, bool named, int room, const char *expected)
{
	struct function function = { xstrdup(name), .named = named };
	char text[FUNCTION_NAME_SIZE];

	function_short_name(text, &function, room);
	free(function.symbol);
	assert_string_equal(text, expected);
}

TEST(a_long_name_keeps_what_tells_it_apart)
{
	const char *name = "(anonymous namespace)::map<std::pair, int>::find(std::string const&)";

	assert_short(name, true, 80, name);
	assert_short(name, true, 50, "(anonymous namespace)::map<>::find");
	assert_short(name, true, 30, "map<>::find");
	assert_short("std::operator< <a<b>, c>(d const&)", true, 20, "std::operator< <>");
	assert_short("py::<lambda:/a/long/path.py", true, 26, "<lambda:/a/long/path.py");
	assert_short(name, true, 2, "find");
	assert_short("less::operator()(int, int)", true, 12, "operator()");
	assert_short("__libc_start_main", true, 6, "libc_start_main");
	assert_short("libz.so.1.2.13+0x5d80", false, 14, "libz+0x5d80");
}

static struct profile *random_profile(uint64_t *seed)
{
	static const char *const names[] = { "a", "b", "c", "d", "_k", "_x_sys_y" };
	struct profile *profile = xcalloc(1, sizeof(*profile));

	for (uint64_t i = 1 + random_below(seed, 60); i--;) {
		char text[128] = "";

		for (uint64_t depth = 1 + random_below(seed, 7); depth--;)
			text_append(text, sizeof(text), "%s%s", *text ? " " : "",
				    names[random_below(seed, ARRAY_LEN(names))]);
		add_stack(profile, text, 1 + random_below(seed, 1U << random_below(seed, 12)))
			->cut = !random_below(seed, 8);
	}
	profile_total(profile);
	return profile;
}

/* Adds up the stacks that start with the node's path, without the tree. */
static uint64_t events_under(const struct profile *profile, const struct call_node *last)
{
	uint64_t events = 0;

	vec_each(stack, &profile->stacks) {
		size_t cut = (*stack)->cut, depth = (*stack)->depth;
		bool same = (size_t)last->depth <= depth + cut;

		for (const struct call_node *node = last; same && node->parent; node = node->parent)
			same = cut && node->depth == 1
				       ? node->kind == NODE_CUT
				       : node->function ==
						 (*stack)->frames[depth + cut - (size_t)node->depth]
							 ->function;
		events += same ? (*stack)->weight.events : 0;
	}
	return events;
}

static void check_boxes(const struct flame *flame)
{
	const struct flame_box *last_in_row[16] = { NULL };
	bool has_cursor = false;

	vec_each(box, &flame->boxes) {
		const struct flame_box *left = last_in_row[box->depth];

		assert_true(box->width >= 1 && box->x + box->width <= flame->width);
		assert_true(box->x >= (left ? left->x + left->width : 0));
		last_in_row[box->depth] = box;
		has_cursor |= box->node == flame->cursor;
		if (box->depth <= flame->zoom->depth || !box->node)
			continue;
		const struct flame_box *above = last_in_row[box->depth - 1];

		assert_ptr_equal(above->node, box->node->parent);
		assert_true(box->x >= above->x && box->x + box->width <= above->x + above->width);
		assert_near(box->width,
			    (double)box->node->total.events * flame->width /
				    (double)flame->zoom->total.events,
			    1);
		if (!flame->tree.folds_kernel)
			assert_int_equal(box->node->total.events,
					 events_under(flame->tree.profile, box->node));
	}
	assert_true(has_cursor);
}

static void act_at_random(struct flame *flame, uint64_t *seed)
{
	const struct profile *profile = flame->tree.profile;
	const struct function *function =
		profile->functions.items[random_below(seed, profile->functions.len)];

	switch (random_below(seed, 6)) {
	case 0:
		flame_zoom_in(flame);
		break;
	case 1:
		flame_zoom_out(flame);
		break;
	case 2:
		flame_move_right(flame, random_below(seed, 2));
		break;
	case 3:
		flame_reveal(flame, call_tree_locate(&flame->tree, function), true);
		assert_true(flame->cursor->function == function || flame->cursor->folded);
		break;
	default:
		flame_move_down(flame, (long)random_below(seed, 6) - 2);
	}
}

TEST(any_moves_leave_a_true_graph_with_the_cursor_in_it)
{
	struct flame flame = { .width = 1 };
	uint64_t seed = 15;

	for (int round = 0; round < 300; round++) {
		struct profile *profile = random_profile(&seed);

		flame_set_profile(&flame, profile, round % 2);
		for (int step = 0; step < 20; step++) {
			flame_lay_out(&flame,
				      step ? flame.width : 1 + (int)random_below(&seed, 200), 100);
			check_boxes(&flame);
			act_at_random(&flame, &seed);
		}
		profile_free(profile);
	}
	flame_done(&flame);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(widths_are_shares_and_narrow_frames_are_pooled),
		cmocka_unit_test(kernel_frames_fold_into_their_system_call),
		cmocka_unit_test(cut_stacks_and_processes_stand_apart),
		cmocka_unit_test(the_cursor_moves_and_zooms),
		cmocka_unit_test(the_place_outlasts_a_profile_that_lacks_it),
		cmocka_unit_test(the_place_outlasts_a_change_of_its_callers),
		cmocka_unit_test(a_recursive_function_counts_once_among_its_callers),
		cmocka_unit_test(a_long_name_keeps_what_tells_it_apart),
		cmocka_unit_test(any_moves_leave_a_true_graph_with_the_cursor_in_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
