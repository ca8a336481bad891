/* Totals over a run, at and past their limits. */
#include "unit.h"

#include <math.h>
#include <stdio.h>

#include "../sim/sim.h"
#include "config/planner.h"
#include "model/branches.h"
#include "model/model.h"
#include "model/process_totals.h"
#include "view/budget.h"

#define OTHERS "(other, over 4096 names)"
#define HOG_NS 1000000

static struct {
	struct config *config;
	struct plan *plan;
	struct model_options options;
	struct model *model;
	struct tick tick;
	const struct frame *frame;
} rig;

static void start_on(const char *screen, enum totals_kind kind)
{
	struct plan_request request = { screen, .scopes = SCOPE_BIT(SCOPE_TASK) };
	struct error error;

	sim_start("");
	rig.config = config_from_text("test.ini", "", &error);
	rig.plan = plan_new(rig.config, &request, &error);
	rig.options = (struct model_options){ .keep_totals = true, .totals = kind };
	rig.model = model_new(&rig.options);
	tick_reset(&rig.tick, rig.plan);
}

static void start(enum totals_kind kind)
{
	start_on("software", kind);
}

static int stop(__attribute__((unused)) void **state)
{
	tick_done(&rig.tick);
	model_free(rig.model);
	plan_free(rig.plan);
	config_free(rig.config);
	memset(&rig, 0, sizeof(rig));
	return 0;
}

static void add_process(pid_t pid, pid_t ppid, const char *name, uint64_t ns, bool gone)
{
	struct task_info info = { .id = (uint64_t)pid, .pid = pid, .ppid = ppid, .gone = gone };

	snprintf(info.name, sizeof(info.name), "%s", name);
	tick_add_task(&rig.tick, &info);
	if (ns)
		tick_add_sample(&rig.tick,
				(struct sample){ ROW_PROCESS, info.id })[INPUT_CPU_TIME] =
			reading_whole(ns, ns);
}

static void end_frame(void)
{
	rig.tick.summary.interval_ns = HOG_NS;
	for (size_t i = 0; i < rig.plan->counters.len; i++)
		*vec_push(&rig.tick.counters[SCOPE_TASK]) = (struct counter_state){ PTOP_EXACT };
	rig.frame = model_apply(rig.model, rig.plan, &rig.tick);
	tick_reset(&rig.tick, rig.plan);
}

static const struct rollup_node *named(const char *name)
{
	vec_each(row, &rig.frame->rows)
		if (row->kind == ROW_TOTAL && !strcmp(row->sum->label + row->sum->name_at, name))
			return row->sum;
	fail_msg("no row for %s", name);
	abort();
}

static struct count time_of(const struct rollup_node *node)
{
	return node->figures.measures[INPUT_CPU_TIME].count;
}

/* Only the last of them runs, so that all its ancestors are met at once. */
static void run_chain(int length)
{
	char name[32];

	start(TOTALS_BY_SUBTREE);
	for (pid_t pid = 1; pid <= length; pid++) {
		snprintf(name, sizeof(name), "a-long-name-%03d", pid);
		add_process(pid, pid - 1, name, pid == length ? HOG_NS : 0, false);
	}
	end_frame();
}

TEST(a_deep_chain_keeps_every_ancestor)
{
	int levels = 0;

	run_chain(60);
	assert_holds(named("a-long-name-060")->label, "a-long-name-059 > a-long-name-060");
	for (const struct rollup_node *node = named("a-long-name-060"); node; node = node->parent) {
		assert_int_equal(time_of(node).value, HOG_NS);
		levels++;
	}
	assert_int_equal(levels, 60);
}

TEST(a_deeper_chain_says_where_it_goes_flat)
{
	run_chain(300);
	const struct rollup_node *flat = named("(flat below 100 levels)");

	assert_ptr_equal(flat->parent, named("a-long-name-100"));
	assert_ptr_equal(named("a-long-name-101")->parent, flat);
	assert_ptr_equal(named("a-long-name-300")->parent, flat);
	assert_int_equal(time_of(named("a-long-name-300")).value, HOG_NS);
	assert_int_equal(time_of(named("a-long-name-001")).value, HOG_NS);
}

TEST(names_take_few_rows_until_totals_are_shown_and_no_time_is_lost)
{
	uint64_t rows = 0, sum = 0;
	char name[32];

	start(TOTALS_NONE);
	add_process(1, 0, "hog", HOG_NS, true);
	for (pid_t pid = 2; pid <= 5001; pid++) {
		snprintf(name, sizeof(name), "name-%d", pid);
		add_process(pid, 0, name, 10, true);
		if (pid % 50 == 0)
			end_frame();
	}
	rig.options.totals = TOTALS_BY_NAME;
	end_frame();
	vec_each(row, &rig.frame->rows) {
		rows += row->kind == ROW_TOTAL;
		sum += row->kind == ROW_TOTAL ? time_of(row->sum).value : 0;
	}
	assert_in_range(rows, 128, 300);
	assert_int_equal(sum, HOG_NS + 5000 * 10);
	assert_int_equal(time_of(named("hog")).value, HOG_NS);
	assert_true(named("(other, ended before totals were shown)")->members > 4700);
}

TEST(a_circle_of_parents_is_counted_once)
{
	start(TOTALS_BY_SUBTREE);
	add_process(1, 2, "one", HOG_NS, false);
	add_process(2, 1, "two", 0, false);
	end_frame();
	assert_int_equal(time_of(named("one")).value, HOG_NS);
	assert_int_equal(named("one")->members + named("two")->members, 2);
}

static void run_many_names(enum totals_kind kind)
{
	char name[32];
	uint64_t leaves_ns = 0;
	size_t processes = 0;

	start(kind);
	add_process(1, 0, "shell", 0, false);
	add_process(2, 1, "old-hog", HOG_NS, true);
	add_process(3, 1, "returning", 1, true);
	add_process(4, 1, "sleeper", 1, false);
	for (pid_t pid = 100; pid < 20100; pid++) {
		snprintf(name, sizeof(name), "name-%d", pid);
		add_process(pid, 1, name, 10, true);
		if (pid % 500 == 0)
			end_frame();
	}
	add_process(5, 1, "new-hog", HOG_NS, false);
	add_process(6, 1, "returning", 1, false);
	end_frame();
	assert_true(rig.frame->rows.len < 5000);
	assert_int_equal(time_of(named("old-hog")).value, HOG_NS);
	assert_int_equal(time_of(named("new-hog")).value, HOG_NS);
	assert_int_equal(time_of(named("new-hog")).status, PTOP_EXACT);
	assert_int_equal(time_of(named("sleeper")).status, PTOP_EXACT);
	assert_int_equal(time_of(named("returning")).status, PTOP_PARTIAL);
	assert_ptr_equal(named(OTHERS)->parent, named("new-hog")->parent);
	const struct rollup_node *shell = named("shell");

	vec_each(row, &rig.frame->rows) {
		if (row->kind == ROW_TOTAL && row->sum != shell) {
			leaves_ns += time_of(row->sum).value;
			processes += row->sum->members;
		}
	}
	assert_int_equal(leaves_ns, 2 * HOG_NS + 20000 * 10 + 3);
	assert_int_equal(processes, 20005);
	assert_int_equal(time_of(shell).value, kind == TOTALS_BY_NAME ? 0 : leaves_ns);
}

TEST(hogs_keep_rows_among_many_names)
{
	run_many_names(TOTALS_BY_NAME);
}

TEST(hogs_keep_rows_among_many_subtrees)
{
	run_many_names(TOTALS_BY_SUBTREE);
}

TEST(sleep_that_was_put_aside_appears_with_the_totals)
{
	start_on("time", TOTALS_NONE);
	add_process(1, 0, "sleeper", 1, false);
	rig.tick.tasks.items[0].resting.threads[WAIT_SLEEP - FIRST_RESTING_KIND] = 2;
	for (int frame = 0; frame < 4; frame++)
		end_frame();
	rig.options.totals = TOTALS_BY_NAME;
	end_frame();
	assert_int_equal(named("sleeper")->figures.measures[INPUT_SLEEP_TIME].count.value,
			 2 * 4 * HOG_NS);
}

TEST(sleep_is_totalled_through_changes_in_the_number_of_sleepers)
{
	uint64_t seed = 1, slept_ns = 0;
	uint32_t sleepers = 0;

	start_on("time", TOTALS_NONE);
	for (int frame = 0; frame < 200; frame++) {
		bool runs = !frame || !random_below(&seed, 8);

		if (runs || !random_below(&seed, 4)) {
			sleepers = (uint32_t)random_below(&seed, 5);
			add_process(1, 0, "sleeper", runs, false);
			rig.tick.tasks.items[0].resting.threads[WAIT_SLEEP - FIRST_RESTING_KIND] =
				sleepers;
		}
		/* In a frame in which it runs, its sample holds its sleep, and here has none. */
		slept_ns += runs ? 0 : (uint64_t)sleepers * HOG_NS;
		rig.options.totals =
			sleepers && !random_below(&seed, 10) ? TOTALS_BY_NAME : TOTALS_NONE;
		end_frame();
		if (rig.options.totals)
			assert_int_equal(
				named("sleeper")->figures.measures[INPUT_SLEEP_TIME].count.value,
				slept_ns);
	}
}

/* The unknown part of the bar of four sleeping threads, of whose 100 frames some went unseen. */
static float gap_with(int unseen_frames)
{
	start_on("time", TOTALS_BY_NAME);
	for (int frame = 0; frame < 100; frame++) {
		struct waits waits = { 0 };

		waits.ns[frame < unseen_frames ? WAIT_UNKNOWN : WAIT_SLEEP] = UINT64_C(4) * HOG_NS;
		add_process(1, 0, "sleeper", 1, false);
		waits_to_readings(&waits, tick_readings(&rig.tick, 0));
		end_frame();
	}
	struct row row = { ROW_TOTAL, .figures = &named("sleeper")->figures };
	float gap = budget_of(rig.frame, &row).threads[PART_UNKNOWN];

	stop(NULL);
	return gap;
}

static void the_gap_in_a_bar_is_as_wide_as_the_unseen_time(__attribute__((unused)) void **state)
{
	assert_in_range(lroundf(100 * gap_with(0)), 0, 0);
	assert_in_range(lroundf(100 * gap_with(1)), 4, 40);
	assert_in_range(lroundf(100 * gap_with(50)), 199, 201);
}

static struct count time_of_process(const char *total, pid_t pid, size_t *count)
{
	row_list rows = { 0 };
	struct count time = { .status = PTOP_NOT_SUPPORTED };

	process_totals_list(rig.frame, named(total), &rows);
	vec_each(row, &rows)
		if (row->task->info.pid == pid)
			time = row->figures->measures[INPUT_CPU_TIME].count;
	*count = rows.len;
	vec_free(&rows);
	return time;
}

TEST(a_total_keeps_its_busiest_and_its_living_processes)
{
	size_t count;

	start(TOTALS_BY_SUBTREE);
	add_process(1, 0, "make", 1, false);
	add_process(2, 1, "cc", HOG_NS, true);
	for (pid_t pid = 10; pid < 20010; pid++) {
		add_process(pid, 1, "cc", 10, true);
		if (pid % 100 == 9)
			end_frame();
	}
	assert_int_equal(time_of_process("cc", 2, &count).value, HOG_NS);
	assert_in_range(count, 2048, 4096);
	assert_int_equal(time_of_process("make", 2, &count).value, HOG_NS);
	assert_int_equal(time_of_process("make", 1, &count).status, PTOP_EXACT);
}

TEST(a_process_that_ran_before_it_was_kept_is_marked)
{
	size_t count;

	start(TOTALS_NONE);
	add_process(1, 0, "worker", HOG_NS, false);
	add_process(2, 0, "worker", 1, false);
	add_process(3, 0, "worker", 1, false);
	end_frame();
	rig.options.totals = TOTALS_BY_NAME;
	add_process(2, 0, "worker", HOG_NS, false);
	end_frame();
	assert_int_equal(time_of_process("worker", 1, &count).status, PTOP_EXACT);
	assert_int_equal(time_of_process("worker", 2, &count).status, PTOP_PARTIAL);
	assert_int_equal(time_of_process("worker", 3, &count).status, PTOP_UNMONITORED);
}

TEST(a_branch_holds_ended_descendants_and_their_gaps)
{
	struct branches branches = { 0 };

	start(TOTALS_NONE);
	add_process(1, 0, "make", 1, false);
	add_process(2, 1, "sh", 20, false);
	add_process(3, 2, "cc", 300, true);
	add_process(4, 5, "circle", 4000, false);
	add_process(5, 4, "circle", 4000, false);
	add_process(6, 1, "unwatched", 1, false);
	tick_readings(&rig.tick, 5)[INPUT_CPU_TIME] = reading_unknown(PTOP_UNMONITORED, HOG_NS);
	end_frame();
	const struct row *rows = rig.frame->rows.items;

	branches_sum(&branches, rig.frame,
		     (row_key[]){ row_key_of(&rows[0]), row_key_of(&rows[1]) }, 2);
	const struct row *make = branches_row(&branches, &rows[0]);
	const struct row *shell = branches_row(&branches, &rows[1]);

	assert_int_equal(make->descendants, 3);
	assert_int_equal(make->figures->measures[INPUT_CPU_TIME].count.value, 321);
	assert_int_equal(make->figures->measures[INPUT_CPU_TIME].count.status, PTOP_PARTIAL);
	assert_int_equal(shell->figures->measures[INPUT_CPU_TIME].count.value, 320);
	assert_int_equal(shell->figures->measures[INPUT_CPU_TIME].count.status, PTOP_EXACT);
	branches_clear(&branches);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_deep_chain_keeps_every_ancestor, stop),
		cmocka_unit_test_teardown(a_deeper_chain_says_where_it_goes_flat, stop),
		cmocka_unit_test_teardown(
			names_take_few_rows_until_totals_are_shown_and_no_time_is_lost, stop),
		cmocka_unit_test_teardown(a_circle_of_parents_is_counted_once, stop),
		cmocka_unit_test_teardown(hogs_keep_rows_among_many_names, stop),
		cmocka_unit_test_teardown(hogs_keep_rows_among_many_subtrees, stop),
		cmocka_unit_test_teardown(sleep_that_was_put_aside_appears_with_the_totals, stop),
		cmocka_unit_test_teardown(
			sleep_is_totalled_through_changes_in_the_number_of_sleepers, stop),
		cmocka_unit_test_teardown(a_total_keeps_its_busiest_and_its_living_processes, stop),
		cmocka_unit_test_teardown(a_process_that_ran_before_it_was_kept_is_marked, stop),
		cmocka_unit_test_teardown(a_branch_holds_ended_descendants_and_their_gaps, stop),
		cmocka_unit_test(the_gap_in_a_bar_is_as_wide_as_the_unseen_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
