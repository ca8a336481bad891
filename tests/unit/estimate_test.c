/*
 * A seeded property: over random threads, core types and multiplexing, estimates have no bias.
 * The simulated PMU rotates groups as the kernel does, so many brief threads never get a counter.
 */
#include "unit.h"

#include "../sim/sim.h"
#include "collect/target_groups.h"
#include "config/planner.h"
#include "model/model.h"
#include "util/clock.h"
#include "util/text.h"

#define TRIALS 60
#define MOST_THREADS 45
#define FRAMES 12
#define FIRST_TID 100
#define EVENTS "{cycles,instructions},{branches,branch-misses},{cache-references,cache-misses}"
#define COUNTERS 6

static const uint32_t core_types[] = { 4, 10 };

/* For each event, in a nanosecond on the first core type. */
static const double rates[COUNTERS] = { 3, 6, 1, 0.02, 0.05, 0.005 };

struct machine {
	struct core_pmus cores;
	double speeds[ARRAY_LEN(core_types)];
};

struct thread {
	struct target_groups *groups;
	uint64_t burst_ns;
	double speed;
	uint64_t percent_on_second_type;
};

/* What the frames that gave a whole number said, and what was true in them. */
struct outcome {
	double estimated[COUNTERS], truth[COUNTERS];
	unsigned numbers, marked_gaps, threads_without_a_counter;
};

static struct machine start_machine(uint64_t *seed, bool hybrid)
{
	struct machine machine = { .speeds = { 1, 0.2 + (double)random_below(seed, 60) / 100 } };
	char scenario[256] = "";

	text_append(scenario, sizeof(scenario), "counters %d\n",
		    2 + 2 * (int)random_below(seed, 2));
	if (hybrid) {
		machine.cores = (struct core_pmus){
			.pmus = { { "cpu_core", core_types[0], true },
				  { "cpu_atom", core_types[1], true } },
			.count = 2,
		};
		cpuset_parse(&machine.cores.pmus[0].cpus, "0");
		cpuset_parse(&machine.cores.pmus[1].cpus, "1");
		/* The first type often has room for all groups while the second never has. */
		text_append(scenario, sizeof(scenario),
			    "core 4 0 0\ncore 10 0 1\nspeed 10 %f\ncore-counters 4 %d",
			    machine.speeds[1], 4 + 2 * (int)random_below(seed, 2));
	}
	sim_start(scenario);
	return machine;
}

/* Gives the work that was done, in nanoseconds at the first core type's rates. */
static double run_threads(uint64_t *seed, const struct machine *machine,
			  const struct thread *threads, size_t count)
{
	double work = 0;

	for (size_t burst = 0; burst < 4 * count; burst++) {
		size_t i = random_below(seed, count);
		size_t type = machine->cores.count &&
			      random_below(seed, 100) < threads[i].percent_on_second_type;
		uint64_t ns = threads[i].burst_ns / 2 + random_below(seed, threads[i].burst_ns);

		sim_run_thread(FIRST_TID + (int)i, core_types[type], ns, threads[i].speed);
		work += (double)ns * threads[i].speed * machine->speeds[type];
	}
	return work;
}

static const struct frame *take_frame(struct model *model, const struct counter_set *set,
				      const struct thread *threads, size_t count, struct tick *tick)
{
	tick_reset(tick, set->plan);
	counter_set_report(set, tick);
	tick_add_task(tick, &(struct task_info){ .id = 1 });
	tick_add_sample(tick, (struct sample){ ROW_PROCESS, 1 });
	for (uint64_t i = 0; i < count; i++) {
		struct reading *rows = xcalloc(set->core_types * tick->measures, sizeof(*rows));

		tick_add_task(tick, &(struct task_info){ .id = 2 + i, .process_id = 1 });
		target_groups_read(threads[i].groups, rows + INPUT_COUNT);
		tick_add_samples(tick, (struct sample){ ROW_THREAD, 2 + i }, rows, set->core_types);
		free(rows);
	}
	return model_apply(model, set->plan, tick);
}

static void judge_frame(const struct frame *frame, double work, struct outcome *outcome)
{
	for (size_t i = 0; i < COUNTERS; i++) {
		const struct count *count =
			&figures_counter(frame->rows.items[0].figures, i)->count;

		if (count->status == PTOP_EXACT)
			assert_near(count->value, work * rates[i],
				    MOST_THREADS * 2 + work * rates[i] / 1000);
		if (count->status > PTOP_SCALED) {
			outcome->marked_gaps++;
			continue;
		}
		outcome->numbers++;
		outcome->estimated[i] += (double)count->value;
		outcome->truth[i] += work * rates[i];
		vec_each(row, &frame->rows)
			outcome->threads_without_a_counter +=
				figures_counter(row->figures, i)->count.status == PTOP_NOT_COUNTED;
	}
}

/* Threads' speeds differ by up to `spread`. One in `busy_one_in` runs for long; 0 means none. */
static struct outcome run_trial(uint64_t *seed, const struct plan *plan, bool hybrid, double spread,
				uint64_t busy_one_in)
{
	static const struct model_options options;
	struct machine machine = start_machine(seed, hybrid);
	struct thread threads[MOST_THREADS];
	size_t count = MOST_THREADS / 3 + random_below(seed, MOST_THREADS * 2 / 3);
	struct model *model = model_new(&options);
	struct outcome outcome = { .numbers = 0 };
	struct counter_set set;
	struct tick tick = { 0 };

	counter_set_init(&set, plan, SCOPE_TASK, &machine.cores);
	for (size_t i = 0; i < count; i++) {
		bool busy = busy_one_in && !random_below(seed, busy_one_in);

		threads[i].groups = target_groups_open(
			&set, (struct group_target){ .pid = FIRST_TID + (int)i, .cpu = ANY_CPU });
		threads[i].burst_ns =
			busy ? 20 * NS_PER_MS : (100 + random_below(seed, 900)) * 1000;
		threads[i].speed = 1 + spread * (double)random_below(seed, 101) / 100;
		threads[i].percent_on_second_type = random_below(seed, 101);
	}
	for (int frame = 0; frame < FRAMES; frame++) {
		double work = run_threads(seed, &machine, threads, count);

		judge_frame(take_frame(model, &set, threads, count, &tick), work, &outcome);
	}
	for (size_t i = 0; i < count; i++)
		target_groups_close(threads[i].groups);
	tick_done(&tick);
	model_free(model);
	counter_set_done(&set);
	return outcome;
}

/* `worst` bounds the error of each trial, and `bias` that of their mean. */
static void check_trials(uint64_t seed, double spread, uint64_t busy_one_in, double worst,
			 double bias)
{
	struct plan_request request = { .events = EVENTS, .scopes = SCOPE_BIT(SCOPE_TASK) };
	struct error error;
	struct config *config = config_from_text("test.ini", "", &error);
	struct plan *plan = plan_new(config, &request, &error);
	double errors[COUNTERS] = { 0 };
	unsigned numbers = 0, marked_gaps = 0, threads_without_a_counter = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct outcome outcome = run_trial(&seed, plan, trial % 2, spread, busy_one_in);

		for (size_t i = 0; i < COUNTERS; i++) {
			assert_near(outcome.estimated[i] / outcome.truth[i], 1, worst);
			errors[i] += outcome.estimated[i] / outcome.truth[i] - 1;
		}
		numbers += outcome.numbers;
		marked_gaps += outcome.marked_gaps;
		threads_without_a_counter += outcome.threads_without_a_counter;
	}
	for (size_t i = 0; i < COUNTERS; i++)
		assert_near(errors[i] / TRIALS, 0, bias);
	/* Marking everything, or never starving a thread, would also pass the checks above. */
	assert_true(marked_gaps < numbers / 20);
	assert_true(threads_without_a_counter > numbers);
	plan_free(plan);
	config_free(config);
}

TEST(threads_that_are_alike_are_estimated_exactly)
{
	check_trials(1, 0, 0, 0.002, 0.001);
}

TEST(brief_threads_that_differ_have_no_bias)
{
	check_trials(2, 1, 0, 0.1, 0.005);
}

TEST(busy_threads_among_brief_ones_bring_no_bias)
{
	check_trials(3, 1, 10, 0.1, 0.005);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_that_are_alike_are_estimated_exactly),
		cmocka_unit_test(brief_threads_that_differ_have_no_bias),
		cmocka_unit_test(busy_threads_among_brief_ones_bring_no_bias),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
