/* From the simulated PMU's bytes to a frame's numbers, with time moved by hand. */
#include "unit.h"

#include <errno.h>

#include "../sim/sim.h"
#include "collect/target_groups.h"
#include "config/planner.h"
#include "model/model.h"
#include "util/clock.h"
#include "util/text.h"

#define MAX_THREADS 2
#define P_CORE "core 4 "
#define E_CORE "core 10 "

static struct {
	struct config *config;
	struct plan *plan;
	struct core_pmus cores;
	struct counter_set set;
	struct target_groups *groups[MAX_THREADS];
	struct model *model;
	struct tick tick;
	const struct figures *process;
} rig;

static const struct model_options model_options;

static void make_hybrid(void)
{
	rig.cores =
		(struct core_pmus){ .pmus = { { "cpu_core", 4, true }, { "cpu_atom", 10, true } },
				    .count = 2 };
	cpuset_parse(&rig.cores.pmus[0].cpus, "0");
	cpuset_parse(&rig.cores.pmus[1].cpus, "1");
}

static void start(const char *scenario, const char *ini, const char *events)
{
	struct plan_request request = { "overview", events, .scopes = SCOPE_BIT(SCOPE_TASK) };
	struct error error;

	sim_start(scenario);
	rig.config = config_from_text("test.ini", ini, &error);
	rig.plan = rig.config ? plan_new(rig.config, &request, &error) : NULL;
	if (!rig.plan) {
		fail_msg("%s", error.text);
		abort();
	}
	counter_set_init(&rig.set, rig.plan, SCOPE_TASK, &rig.cores);
	rig.groups[0] =
		target_groups_open(&rig.set, (struct group_target){ .pid = 100, .cpu = -1 });
	rig.model = model_new(&model_options);
}

static int stop(__attribute__((unused)) void **state)
{
	for (int i = 0; i < MAX_THREADS; i++)
		target_groups_close(rig.groups[i]);
	counter_set_done(&rig.set);
	tick_done(&rig.tick);
	model_free(rig.model);
	plan_free(rig.plan);
	config_free(rig.config);
	memset(&rig, 0, sizeof(rig));
	return sim_open_count();
}

/* One interval of a process whose threads ran for `ns`. */
static void tick_after(uint64_t ns, uint64_t interval_ns)
{
	struct tick *tick = &rig.tick;

	sim_advance(ns);
	tick_reset(tick, rig.plan);
	tick->summary.interval_ns = interval_ns;
	counter_set_report(&rig.set, tick);
	tick_add_task(tick, &(struct task_info){ .id = 1 });
	tick_add_sample(tick, (struct sample){ ROW_PROCESS, 1 })[INPUT_CPU_TIME] =
		reading_whole(ns, ns);
	for (uint64_t i = 0; i < MAX_THREADS && rig.groups[i]; i++) {
		tick_add_task(tick, &(struct task_info){ .id = 2 + i, .process_id = 1 });
		struct reading *rows = xcalloc(rig.set.core_types * tick->measures, sizeof(*rows));

		target_groups_read(rig.groups[i], rows + INPUT_COUNT);
		tick_add_samples(tick, (struct sample){ ROW_THREAD, 2 + i }, rows,
				 rig.set.core_types);
		free(rows);
	}
	rig.process = model_apply(rig.model, rig.plan, tick)->rows.items[0].figures;
}

static void run_second(void)
{
	tick_after(NS_PER_S, NS_PER_S);
}

static struct count count(const char *name)
{
	for (size_t i = 0; i < rig.plan->counters.len; i++)
		if (!strcmp(rig.plan->counters.items[i].name, name))
			return figures_counter(rig.process, i)->count;
	fail_msg("no counter %s", name);
	abort();
}

struct judged {
	struct value value;
	enum alert alert;
};

static struct judged metric(const char *name)
{
	for (struct ref ref = { REF_METRIC, 0 }; ref.index < rig.plan->metrics.len; ref.index++)
		if (!strcmp(rig.plan->metrics.items[ref.index].name, name))
			return (struct judged){ figures_value(rig.process, rig.plan, ref),
						figures_alert(rig.process, rig.plan, ref) };
	fail_msg("no metric %s", name);
	abort();
}

TEST(the_overview_reads_each_group_in_one_call)
{
	start("", "", NULL);
	int reads = sim_read_count();

	run_second();
	assert_int_equal(sim_read_count() - reads, 3);
	assert_int_equal(sim_open_count(), 6);
	assert_int_equal(count("cycles").value, 3 * NS_PER_S);
	assert_int_equal(metric("ipc").value.status, PTOP_EXACT);
	assert_near(metric("cpu").value.number, 100, 1e-9);
	assert_near(metric("ipc").value.number, 2, 1e-9);
	assert_near(metric("branch_miss").value.number, 2, 1e-6);
	assert_near(metric("cache_miss").value.number, 10, 1e-6);
}

TEST(the_published_wsl2_run_gives_the_published_figures)
{
	start("paranoid 2\nrate * cycles 1.113650\nrate * instructions 0.536486\n"
	      "rate * stalled-cycles-frontend 0.044775\nrate * stalled-cycles-backend 0.085883\n"
	      "rate * branches 0.109474\nrate * branch-misses 0.006643",
	      "[metric front]\nformula = 100 * stalled-cycles-frontend / cycles\n"
	      "[metric back]\nformula = 100 * stalled-cycles-backend / cycles\n"
	      "[metric each]\nformula = max(stalled-cycles-frontend, stalled-cycles-backend) / instructions\n",
	      "cycles,instructions,stalled-cycles-frontend,stalled-cycles-backend,branches,branch-misses");
	tick_after(NS_PER_MS, NS_PER_MS);
	assert_int_equal(count("cycles").value, 1113650);
	assert_int_equal(rig.tick.counters[SCOPE_TASK].items[0].mode, MODE_USER);
	assert_near(metric("ipc").value.number, 0.48, 0.005);
	assert_near(metric("front").value.number, 4.02, 0.005);
	assert_near(metric("back").value.number, 7.71, 0.005);
	assert_near(metric("each").value.number, 0.16, 0.005);
	assert_near(metric("branch_miss").value.number, 6.07, 0.005);
}

TEST(each_interval_is_scaled_by_its_own_times)
{
	start("counters 2", "", NULL);
	run_second();
	assert_int_equal(count("cycles").raw, NS_PER_S);
	assert_int_equal(count("cycles").value, 3 * NS_PER_S + 3); /* running is a rounded third */
	assert_int_equal(metric("ipc").value.status, PTOP_SCALED);
	sim_start("counters 6\nrate * cycles 1");
	run_second();
	assert_int_equal(count("cycles").value, NS_PER_S);
	assert_int_equal(count("cycles").status, PTOP_EXACT);
}

TEST(threads_are_summed_before_the_ratio)
{
	start("rate * cycles 1\nrate * instructions 4", "", NULL);
	sim_advance(NS_PER_S);
	sim_start("rate * cycles 1\nrate * instructions 1");
	rig.groups[1] =
		target_groups_open(&rig.set, (struct group_target){ .pid = 101, .cpu = -1 });
	run_second();
	/* The threads' own are 2.5 and 1, whose mean is 1.75. */
	assert_near(metric("ipc").value.number, 2, 1e-9);
}

TEST(a_missing_leader_leaves_the_others_counting)
{
	start("missing cycles", "", "{cycles,instructions,branches,branch-misses}");
	run_second();
	assert_int_equal(count("cycles").status, PTOP_NOT_SUPPORTED);
	assert_int_equal(count("instructions").value, 6 * NS_PER_S);
	assert_int_equal(metric("ipc").value.status, PTOP_NOT_SUPPORTED);
	assert_int_equal(metric("branch_miss").value.status, PTOP_EXACT);
}

TEST(a_group_too_large_to_open_still_counts)
{
	start("counters 2", "", "{cycles,instructions,branches,branch-misses}");
	run_second();
	assert_int_equal(count("branches").value, NS_PER_S);
	assert_near(metric("branch_miss").value.number, 2, 1e-6);
}

TEST(a_group_that_loses_its_counters_is_not_counted)
{
	start("", "", NULL);
	sim_start("reserved 5");
	run_second();
	assert_int_equal(count("cycles").status, PTOP_NOT_COUNTED);
	assert_int_equal(metric("ipc").value.status, PTOP_NOT_COUNTED);
	assert_int_equal(metric("ipc").alert, ALERT_NONE);
}

TEST(each_refusal_has_its_status)
{
	static const int cases[][2] = {
		{ EACCES, PTOP_DENIED },        { EPERM, PTOP_DENIED },
		{ ENOENT, PTOP_NOT_SUPPORTED }, { ENOSYS, PTOP_NOT_SUPPORTED },
		{ ENODEV, PTOP_NOT_SUPPORTED }, { EINVAL, PTOP_NOT_SUPPORTED },
		{ EMFILE, PTOP_UNMONITORED },   { EBUSY, PTOP_NOT_COUNTED },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		char scenario[32] = "";

		text_append(scenario, sizeof(scenario), "refuse %d", cases[i][0]);
		start(scenario, "", NULL);
		run_second();
		assert_int_equal(metric("ipc").value.status, cases[i][1]);
		assert_int_equal(metric("cpu").value.status, PTOP_EXACT);
		stop(NULL);
	}
}

TEST(a_passing_echild_is_retried)
{
	start("", "", "cycles");
	sim_start("echild 3");
	run_second();
	assert_int_equal(count("cycles").status, PTOP_EXACT);
}

TEST(a_sleeper_is_a_true_zero_with_no_ratio)
{
	start("", "", NULL);
	tick_after(0, NS_PER_S);
	assert_int_equal(count("cycles").status, PTOP_IDLE);
	assert_int_equal(metric("ipc").value.status, PTOP_UNDEFINED);
}

TEST(alerts_follow_thresholds_and_need_activity)
{
	start("rate * instructions 1.2\nrate * branch-misses 0.07\n"
	      "rate * cache-references 0.00001\nrate * cache-misses 0.000009",
	      "", NULL);
	run_second();
	assert_int_equal(metric("ipc").alert, ALERT_BAD);
	assert_int_equal(metric("branch_miss").alert, ALERT_WARN);
	/* 90% of almost nothing. */
	assert_near(metric("cache_miss").value.number, 90, 1e-6);
	assert_int_equal(metric("cache_miss").alert, ALERT_NONE);
	tick_after(2 * NS_PER_MS, NS_PER_S);
	assert_near(metric("ipc").value.number, 0.4, 1e-6);
	assert_int_equal(metric("ipc").alert, ALERT_NONE);
}

TEST(a_formula_takes_one_group_that_holds_all_its_events)
{
	start("",
	      "[group mine]\nevents = branch-misses, instructions\n"
	      "[metric mpki]\nformula = 1000 * branch-misses / instructions\n"
	      "[screen overview]\ncolumns = ipc, mpki\n",
	      NULL);
	run_second();
	assert_int_equal(rig.plan->groups.len, 2);
	assert_int_equal(sim_open_count(), 4);
	assert_int_equal(count("instructions#2").value, 6 * NS_PER_S);
	assert_near(metric("mpki").value.number, 20 / 6.0, 1e-6);
}

TEST(hybrid_counts_add_up_without_scaling)
{
	/* The field report: perf scales these to 6,648,162,165 and 2,954,171,974. */
	const double total_ns = 749710594 + 11008170;
	char scenario[256] = "";

	text_append(scenario, sizeof(scenario),
		    "rate * instructions 1\n" P_CORE "%.17g 0\n" E_CORE
		    "%.17g 1\nspeed 4 %.17g\nspeed 10 %.17g",
		    749710594 / total_ns, 11008170 / total_ns, 6648162165 / total_ns,
		    2954171974 / total_ns);
	make_hybrid();
	start(scenario, "", "instructions");
	tick_after((uint64_t)total_ns, NS_PER_S);
	assert_near(count("instructions").value, 6.59e9, 0.005e9);
	assert_int_equal(count("instructions").status, PTOP_EXACT);
}

TEST(a_task_pinned_to_an_e_core_counts)
{
	make_hybrid();
	start(P_CORE "0 0\n" E_CORE "1 1\nspeed 10 0.5", "", NULL);
	run_second();
	assert_int_equal(count("cycles").value, 3 * NS_PER_S / 2);
	assert_int_equal(metric("ipc").value.status, PTOP_EXACT);
}

TEST(hybrid_multiplexing_is_corrected_once)
{
	make_hybrid();
	start("counters 2\n" P_CORE "0.75 0\n" E_CORE "0.25 1", "",
	      "{cycles,instructions},{branches,branch-misses}");
	run_second();
	assert_int_equal(count("cycles").raw, 3 * NS_PER_S / 2);
	assert_int_equal(count("cycles").value, 3 * NS_PER_S);
}

TEST(an_event_that_one_core_type_lacks_is_never_set_against_both)
{
	make_hybrid();
	start("missing cache-misses 10\n" P_CORE "0.5 0\n" E_CORE "0.5 1", "", NULL);
	run_second();
	assert_int_equal(metric("cache_miss").value.status, PTOP_NOT_SUPPORTED);
	assert_int_equal(metric("ipc").value.status, PTOP_EXACT);
	sim_start("missing cache-misses 10\n" P_CORE "1 0\n" E_CORE "0 1");
	run_second();
	assert_near(metric("cache_miss").value.number, 10, 1e-6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(the_overview_reads_each_group_in_one_call, stop),
		cmocka_unit_test_teardown(the_published_wsl2_run_gives_the_published_figures, stop),
		cmocka_unit_test_teardown(each_interval_is_scaled_by_its_own_times, stop),
		cmocka_unit_test_teardown(threads_are_summed_before_the_ratio, stop),
		cmocka_unit_test_teardown(a_missing_leader_leaves_the_others_counting, stop),
		cmocka_unit_test_teardown(a_group_too_large_to_open_still_counts, stop),
		cmocka_unit_test_teardown(a_group_that_loses_its_counters_is_not_counted, stop),
		cmocka_unit_test_teardown(each_refusal_has_its_status, stop),
		cmocka_unit_test_teardown(a_passing_echild_is_retried, stop),
		cmocka_unit_test_teardown(a_sleeper_is_a_true_zero_with_no_ratio, stop),
		cmocka_unit_test_teardown(alerts_follow_thresholds_and_need_activity, stop),
		cmocka_unit_test_teardown(a_formula_takes_one_group_that_holds_all_its_events,
					  stop),
		cmocka_unit_test_teardown(hybrid_counts_add_up_without_scaling, stop),
		cmocka_unit_test_teardown(a_task_pinned_to_an_e_core_counts, stop),
		cmocka_unit_test_teardown(hybrid_multiplexing_is_corrected_once, stop),
		cmocka_unit_test_teardown(
			an_event_that_one_core_type_lacks_is_never_set_against_both, stop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
