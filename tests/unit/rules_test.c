/* Alerts' rules on made-up frames, and profiles on their way through a recording. */
#include "unit.h"

#include "config/planner.h"
#include "model/model.h"
#include "model/rules.h"
#include "profile/stored.h"
#include "util/clock.h"
#include "util/text.h"

#define BUSY "[alert a]\nwhen = cpu > 50\n"

static struct {
	struct model_options options;
	struct model *model;
	struct rule_states states;
	struct plan *plan;
	struct tick tick;
	const struct frame *frame;
	uint64_t interval_ns, first_id;
} rig;

static void use_rules(const char *text, const char *screen)
{
	struct error error;
	struct config *config = config_from_text("test.ini", text, &error);
	struct plan_request request = { .screen = screen, .scopes = ALL_SCOPES, .rules = true };

	if (!config)
		fail_msg("%s", error.text);
	plan_free(rig.plan);
	rig.plan = plan_new(config, &request, &error);
	assert_non_null(rig.plan);
	config_free(config);
}

static int set_up(__attribute__((unused)) void **state)
{
	memset(&rig, 0, sizeof(rig));
	rig.model = model_new(&rig.options);
	rig.interval_ns = NS_PER_S;
	return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
	model_free(rig.model);
	rule_states_clear(&rig.states);
	tick_done(&rig.tick);
	plan_free(rig.plan);
	return 0;
}

static void begin_tick(void)
{
	tick_reset(&rig.tick, rig.plan);
	rig.tick.summary.interval_ns = rig.interval_ns;
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		for (size_t i = 0; i < rig.plan->counters.len; i++)
			vec_push(&rig.tick.counters[scope])->status = PTOP_EXACT;
}

/* A digit is tenths of a CPU, and a letter from `a` is the same but partial. `?` is unknown. */
static struct reading *add_process(pid_t pid, char load)
{
	struct task_info info = { .id = rig.first_id + (uint64_t)pid, .pid = pid, .user = "" };
	uint64_t tenths = (uint64_t)(is_digit(load) ? load - '0' : load - 'a');

	tick_add_task(&rig.tick, &info);
	if (load == '.')
		return NULL;
	struct reading *readings =
		tick_add_sample(&rig.tick, (struct sample){ .kind = ROW_PROCESS, .id = info.id });

	readings[INPUT_CPU_TIME] =
		load == '?' ? reading_unknown(PTOP_UNMONITORED, rig.interval_ns)
			    : reading_whole(rig.interval_ns * tenths / 10, rig.interval_ns);
	if (load >= 'a')
		readings[INPUT_CPU_TIME].unwatched = rig.interval_ns / 4;
	return readings;
}

static size_t end_tick(void)
{
	rig.frame = model_apply(rig.model, rig.plan, &rig.tick);
	rules_judge(&rig.states, rig.frame, NS_PER_S, model_fired(rig.model));
	return rig.frame->fired.firings.len;
}

/* Plays one process through a frame for each character. Gives `!` for each frame with a firing. */
static const char *play(const char *loads)
{
	static char marks[64];

	memset(marks, 0, sizeof(marks));
	for (size_t i = 0; loads[i]; i++) {
		begin_tick();
		add_process(1, loads[i]);
		marks[i] = end_tick() ? '!' : '-';
	}
	return marks;
}

TEST(a_rule_fires_once_it_has_held_and_again_only_after_it_has_stopped)
{
	use_rules(BUSY "for = 3s", "software");
	assert_string_equal(play("9919999991999.999"), "-----!------!---!");
	assert_near(rig.frame->fired.firings.items[0].value.number, 90, 1e-9);
	assert_int_equal(rig.frame->fired.tallies.items[0].firings, 3);
	assert_int_equal(rig.frame->fired.tallies.items[0].rows, 1);
}

TEST(intervals_that_are_a_little_short_still_add_up)
{
	use_rules(BUSY "for = 3", "software");
	rig.interval_ns = 999 * NS_PER_MS;
	assert_string_equal(play("9999"), "--!-");
}

TEST(an_unknown_value_neither_fires_a_rule_nor_ends_it)
{
	use_rules(BUSY "for = 2s", "software");
	assert_string_equal(play("9?99??99199"), "---!------!");
	use_rules("[alert low]\nwhen = cpu < 50", "software");
	assert_string_equal(play("???1"), "---!");
}

TEST(a_partial_value_counts_only_where_the_rest_could_not_change_the_answer)
{
	use_rules(BUSY, "software");
	assert_string_equal(play("bjbj1j"), "-!---!");
	assert_int_equal(rig.frame->fired.firings.items[0].value.status, PTOP_PARTIAL);
	use_rules("[alert low]\nwhen = cpu < 50", "software");
	assert_string_equal(play("bb1j1"), "--!-!");
	use_rules("[alert ratio]\nwhen = 1 / cpu_time > 2", "software");
	assert_string_equal(play("b1"), "-!");
}

TEST(sleepers_are_judged_each_by_its_own_resident_size)
{
	use_rules("[alert big]\nwhen = rss > 1.5G and cpu < 1", "software");
	begin_tick();
	for (pid_t pid = 1; pid <= 3; pid++) {
		add_process(pid, '.');
		rig.tick.tasks.items[pid - 1].rss_bytes = (UINT64_C(3) << 29) + (pid == 2);
	}
	assert_int_equal(end_tick(), 1);
	assert_int_equal(rig.frame->fired.firings.items[0].pid, 2);
	assert_near(rig.frame->fired.firings.items[0].value.number, 1610612737, 0);
}

TEST(an_estimate_fires_and_is_marked)
{
	use_rules("[alert a]\nwhen = page-faults > 150", "software");
	begin_tick();
	add_process(1, '5')[INPUT_COUNT] = (struct reading){
		.raw = 100, .enabled = NS_PER_S, .running = NS_PER_S / 2, .status = PTOP_EXACT
	};
	assert_int_equal(end_tick(), 1);
	assert_near(rig.frame->fired.firings.items[0].value.number, 200, 0);
	assert_int_equal(rig.frame->fired.firings.items[0].value.status, PTOP_SCALED);
}

TEST(a_sleeper_has_a_rate_of_zero_but_no_ratio)
{
	use_rules("[alert stalls]\nwhen = ipc < 0.5", "software");
	assert_string_equal(play(".."), "--");
	use_rules("[alert stuck]\nwhen = cpu < 1\nfor = 2s", "software");
	assert_string_equal(play("9...9.."), "--!---!");
}

TEST(all_comparisons_must_hold)
{
	use_rules("[alert a]\nwhen = cpu > 30 and max(cpu, 0) <= 65%", "software");
	assert_string_equal(play("29649"), "--!--");
}

TEST(another_screen_a_reload_or_another_engine_does_not_fire_it_again)
{
	use_rules(BUSY, "software");
	assert_string_equal(play("99"), "!-");
	use_rules("[alert first]\nwhen = cpu > 1000\n" BUSY, "time");
	rig.interval_ns = NS_PER_S / 10;
	assert_string_equal(play("1"), "-");
	rig.interval_ns = NS_PER_S;
	begin_tick();
	rig.tick.last_dropped_id = rig.first_id = 100;
	add_process(1, '9');
	assert_int_equal(end_tick(), 0);
	assert_string_equal(play("9"), "-");
	use_rules("[alert a]\nwhen = cpu > 60", "time");
	assert_string_equal(play("99"), "!-");
}

TEST(of_a_thousand_rows_the_worst_are_listed_and_the_rest_counted)
{
	use_rules(BUSY, "software");
	for (int frame = 0; frame < 2; frame++) {
		begin_tick();
		for (pid_t pid = 1; pid <= 1000; pid++)
			add_process(pid, pid == 777 ? '9' : '6');
		assert_int_equal(end_tick(), frame ? 0 : MAX_FIRINGS_OF_A_RULE);
		assert_int_equal(rig.frame->fired.tallies.items[0].firings, 1000);
		if (frame)
			break;
		assert_int_equal(rig.frame->fired.firings.items[0].pid, 777);
		assert_int_equal(rig.frame->fired.firings.items[99].left_out, 900);
	}
}

static struct profile *random_profile(size_t functions, size_t stacks, uint64_t seed)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->whole_stacks = 1;
	for (size_t i = 0; i < functions; i++) {
		struct function *function = xcalloc(1, sizeof(*function));
		struct stack_frame *frame = xcalloc(1, sizeof(*frame));

		function->symbol = xasprintf("function_%060zu", i);
		function->object = xstrdup("program");
		*frame = (struct stack_frame){ .function = function, .index = i };
		*vec_push(&profile->functions) = function;
		*vec_push(&profile->frames) = frame;
	}
	for (size_t i = 0; i < stacks; i++) {
		size_t depth = 1 + random_below(&seed, 30);
		struct profile_stack *stack = xcalloc(1, sizeof(*stack) + depth * sizeof(void *));

		stack->weight = (struct weight){ 1, i ? 1 + random_below(&seed, 9) : 1000 };
		while (stack->depth < depth)
			stack->frames[stack->depth++] =
				profile->frames.items[random_below(&seed, functions)];
		*vec_push(&profile->stacks) = stack;
	}
	profile_total(profile);
	return profile;
}

TEST(a_stored_profile_is_bounded_and_keeps_its_shares)
{
	static const size_t sizes[][2] = { { 20, 200 }, { 200, 30000 }, { 9000, 9000 } };

	for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
		struct profile *profile = random_profile(sizes[i][0], sizes[i][1], i + 1);
		bytes stored = { 0 };

		profile_store(&stored, profile);
		assert_true(stored.len <= MAX_KEPT_PROFILE_BYTES);
		struct profile *loaded = profile_load(span_of(&stored));

		assert_non_null(loaded);
		assert_int_equal(loaded->events, profile->events);
		assert_int_equal(loaded->samples, profile->samples);
		assert_int_equal(loaded->notes.len, i > 0);
		assert_int_equal(loaded->whole_stacks<1, i> 0);
		/* With 9,000 functions, even their names do not all fit. */
		size_t rare = !strcmp(loaded->functions.items[0]->symbol, "[rare functions]");

		assert_int_equal(rare, i == 2);
		for (size_t j = 0; j < (rare ? 1 : profile->sampled_functions); j++) {
			const struct function *was = profile->functions.items[j];
			const struct function *is = loaded->functions.items[j + rare];

			assert_int_equal(is->self.events, was->self.events);
			if (i == 0 || j == 0)
				assert_string_equal(is->symbol, was->symbol);
			if (i == 0)
				assert_int_equal(is->total.events, was->total.events);
		}
		profile_free(loaded);
		profile_free(profile);
		vec_free(&stored);
	}
}

#define RIGGED(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIGGED(a_rule_fires_once_it_has_held_and_again_only_after_it_has_stopped),
		RIGGED(intervals_that_are_a_little_short_still_add_up),
		RIGGED(an_unknown_value_neither_fires_a_rule_nor_ends_it),
		RIGGED(a_partial_value_counts_only_where_the_rest_could_not_change_the_answer),
		RIGGED(sleepers_are_judged_each_by_its_own_resident_size),
		RIGGED(an_estimate_fires_and_is_marked),
		RIGGED(a_sleeper_has_a_rate_of_zero_but_no_ratio),
		RIGGED(all_comparisons_must_hold),
		RIGGED(another_screen_a_reload_or_another_engine_does_not_fire_it_again),
		RIGGED(of_a_thousand_rows_the_worst_are_listed_and_the_rest_counted),
		cmocka_unit_test(a_stored_profile_is_bounded_and_keeps_its_shares),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
