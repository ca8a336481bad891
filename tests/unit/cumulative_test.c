/* The sums behind the exported counters, over more time than a test can wait. */
#include "unit.h"

#include "config/planner.h"
#include "model/model.h"
#include "serve/prometheus.h"
#include "util/clock.h"
#include "util/text.h"

static const struct model_options model_options;

static struct {
	struct plan *plan;
	struct model *model;
	struct tick tick;
	struct cumulative cumulative;
	uint64_t next_id;
	char *page;
} the;

static void start_tick(void)
{
	tick_reset(&the.tick, the.plan);
	the.tick.summary = (struct tick_summary){ .interval_ns = 60 * NS_PER_S, .engine = "task" };
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		vec_push(&the.tick.counters[scope])->status = PTOP_EXACT;
}

static int set_up(__attribute__((unused)) void **state)
{
	struct error error;
	struct config *config = config_from_text("test", "", &error);

	the.plan = plan_new(
		config, &(struct plan_request){ .events = "cycles", .scopes = ALL_SCOPES }, &error);
	the.model = model_new(&model_options);
	the.cumulative = (struct cumulative){ .most_named = 2 };
	config_free(config);
	start_tick();
	return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
	cumulative_done(&the.cumulative);
	model_free(the.model);
	tick_done(&the.tick);
	plan_free(the.plan);
	replace_string(&the.page, NULL);
	return 0;
}

static struct reading *add_sample(enum row_kind kind, uint64_t id, uint64_t amount)
{
	struct reading *readings = tick_add_sample(&the.tick, (struct sample){ kind, id });

	readings[INPUT_CPU_TIME] = reading_whole(amount * NS_PER_MS, amount * NS_PER_MS);
	readings[INPUT_COUNT] = reading_whole(amount, amount * NS_PER_MS);
	return &readings[INPUT_COUNT];
}

/* A process that counts `amount` events in as many milliseconds, and ends. */
static struct reading *run(const char *name, uint64_t amount)
{
	struct task_info info = { .id = ++the.next_id, .gone = true };

	text_copy(info.name, sizeof(info.name), name);
	tick_add_task(&the.tick, &info);
	return add_sample(ROW_PROCESS, info.id, amount);
}

static void end_tick(void)
{
	const struct frame *frame = model_apply(the.model, the.plan, &the.tick);
	size_t size;

	free(the.page);
	FILE *out = open_memstream(&the.page, &size);

	cumulative_add(&the.cumulative, frame);
	print_prometheus(out, &the.cumulative, frame);
	fclose(out);
	start_tick();
}

/* -1 if the series is absent. */
static double value_of(const char *kind, const char *family, const char *label)
{
	char series[128];

	snprintf(series, sizeof(series), "\nptop_%s_%s{%s=\"%s\",event=\"cycles\"} ", kind, family,
		 kind, label);
	const char *found = strstr(the.page, series);

	return found ? strtod(found + strlen(series), NULL) : -1;
}

#define expect_events(command, count) \
	assert_near(value_of("command", "events_total", command), count, 0)

TEST(a_busier_name_takes_a_place_in_time_and_no_sum_ever_falls)
{
	run("early", 50);
	run("steady", 900);
	run("late", 10);
	end_tick();
	for (int minute = 1; minute <= 10; minute++) {
		expect_events("early", 50);
		expect_events("late", -1);
		run("steady", 900);
		run("late", 10);
		end_tick();
	}
	expect_events("early", -1);
	expect_events("other", 100);
	expect_events("late", 10);
	for (int minute = 1; minute <= 10; minute++) {
		run("steady", 900);
		run("early", 7);
		end_tick();
	}
	expect_events("early", 57);
	expect_events("other", 163);
	expect_events("steady", 21 * 900);
}

TEST(a_hog_takes_the_place_of_a_brief_name_at_once)
{
	run("brief", 1);
	run("busy", 20000);
	end_tick();
	run("hog", 60000);
	run("second", 50000);
	end_tick();
	expect_events("hog", 60000);
	expect_events("brief", -1);
	expect_events("busy", 20000);
	expect_events("other", 50000);
}

TEST(endless_new_names_take_bounded_memory)
{
	for (int minute = 0; minute < 1000; minute++) {
		char name[16];

		snprintf(name, sizeof(name), "job%d", minute);
		run(name, 100);
		end_tick();
		assert_in_range(HASH_COUNT(the.cumulative.series[SERIES_COMMAND]), 1, 24);
	}
	assert_int_equal(the.cumulative.named[SERIES_COMMAND], 2);
}

TEST(an_unknown_is_absent_and_its_time_is_told)
{
	run("job", 2000)->running = 0;
	end_tick();
	expect_events("job", -1);
	assert_near(value_of("command", "coverage_ratio", "job"), 0, 0);
	end_tick();
	expect_events("job", -1);
	run("job", 1000)->running /= 4;
	end_tick();
	expect_events("job", 4000);
	assert_near(value_of("command", "coverage_ratio", "job"), 0.25, 0);
	assert_near(value_of("command", "uncounted_seconds_total", "job"), 2.75, 0);
	the.tick.counters[SCOPE_TASK].items[0].status = PTOP_UNRELIABLE;
	end_tick();
	expect_events("job", -1);
	assert_holds(the.page, "ptop_event_available{event=\"cycles\",scope=\"task\"} 0\n");
	end_tick();
	expect_events("job", 4000);
}

TEST(other_holds_each_unnamed_cgroup_once)
{
	static const struct {
		const char *path;
		uint64_t parent_id, amount;
	} tree[] = { { "/", 0, 1 },
		     { "/a", 1, 10 },
		     { "/a/x", 2, 100 },
		     { "/a/x/y", 3, 1000 },
		     { "/b", 1, 20 } };

	for (size_t i = 0; i < ARRAY_LEN(tree); i++) {
		*vec_push(&the.tick.cgroups) =
			(struct cgroup_note){ i + 1, tree[i].parent_id, xstrdup(tree[i].path) };
		add_sample(ROW_CGROUP, i + 1, tree[i].amount);
	}
	end_tick();
	assert_near(value_of("cgroup", "events_total", "/"), 1131, 0);
	assert_near(value_of("cgroup", "events_total", "/a"), 1110, 0);
	assert_near(value_of("cgroup", "events_total", "other"), 1120, 0);
	assert_near(value_of("cgroup", "events_total", "/b"), -1, 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_busier_name_takes_a_place_in_time_and_no_sum_ever_falls),
		CASE(a_hog_takes_the_place_of_a_brief_name_at_once),
		CASE(endless_new_names_take_bounded_memory),
		CASE(an_unknown_is_absent_and_its_time_is_told),
		CASE(other_holds_each_unnamed_cgroup_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
