/* The order of a list's rows, and the frames that a baseline is taken from. */
#include "unit.h"

#include "../sim/sim.h"
#include "config/planner.h"
#include "util/text.h"
#include "view/listing.h"
#include "view/recent.h"

#define INTERVAL_NS 1000000

static struct {
	struct config *config;
	struct plan *plan;
	struct model_options options;
	struct model *model;
	struct tick tick;
	const struct frame *frame;
} rig;

static int start(__attribute__((unused)) void **state)
{
	struct plan_request request = { "software", .scopes = SCOPE_BIT(SCOPE_TASK) };
	struct error error;

	sim_start("");
	rig.config = config_from_text("test.ini", "", &error);
	rig.plan = plan_new(rig.config, &request, &error);
	rig.model = model_new(&rig.options);
	tick_reset(&rig.tick, rig.plan);
	return 0;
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

static void add_task(struct task_info info, uint64_t cpu_ns)
{
	struct sample sample = { info.process_id ? ROW_THREAD : ROW_PROCESS, info.id };

	tick_add_task(&rig.tick, &info);
	if (cpu_ns)
		tick_add_sample(&rig.tick, sample)[INPUT_CPU_TIME] = reading_whole(cpu_ns, cpu_ns);
}

static void end_frame(void)
{
	rig.tick.summary.interval_ns = INTERVAL_NS;
	for (size_t i = 0; i < rig.plan->counters.len; i++)
		*vec_push(&rig.tick.counters[SCOPE_TASK]) = (struct counter_state){ PTOP_EXACT };
	rig.frame = model_apply(rig.model, rig.plan, &rig.tick);
	tick_reset(&rig.tick, rig.plan);
}

/* Ties go to the latest to run, then to user tasks, then to the lowest id. */
static bool comes_before(const struct row *a, const struct row *b, const struct listing *listing)
{
	double first = datum_of(rig.frame, a, listing->sort).value.number;
	double second = datum_of(rig.frame, b, listing->sort).value.number;

	if (first != second)
		return listing->descending == (first > second);
	if (a->task->last_ran != b->task->last_ran)
		return a->task->last_ran > b->task->last_ran;
	if (a->task->info.kernel_thread != b->task->info.kernel_thread)
		return b->task->info.kernel_thread;
	return a->task->info.tid < b->task->info.tid;
}

static void check_order(const char *sort, bool reversed, size_t count)
{
	struct view_options view = { .scope = SCOPE_TASK, .reversed = reversed };
	struct listing listing = { 0 };

	text_copy(view.sort, sizeof(view.sort), sort);
	listing_build(&listing, rig.frame, &view);
	assert_int_equal(listing.lines.len, count);
	for (size_t i = 1; i < count; i++)
		assert_true(comes_before(listing.lines.items[i - 1].row, listing.lines.items[i].row,
					 &listing));
	listing_done(&listing);
}

TEST(sleepers_are_merged_in_order_however_their_ids_arrive)
{
	uint64_t seed = 1, count = 0;

	for (int frame = 0; frame < 30; frame++) {
		for (uint64_t more = random_below(&seed, 20); more; more--) {
			pid_t pid = (pid_t)(++count + (random_below(&seed, 10) ? 1000 : 0));

			add_task((struct task_info){ .id = count,
						     .pid = pid,
						     .tid = pid,
						     .rss_bytes = random_below(&seed, 3),
						     .kernel_thread = !random_below(&seed, 10) },
				 random_below(&seed, 5) ? 0 : 1 + random_below(&seed, 3));
		}
		end_frame();
		for (int reversed = 0; reversed < 2; reversed++) {
			check_order("cpu", reversed, count);
			check_order("rss", reversed, count);
			check_order("pid", reversed, count);
		}
	}
}

static void add_random_readings(struct reading *readings, uint64_t *seed)
{
	for (size_t i = INPUT_CPU_TIME; i < rig.tick.measures; i++) {
		readings[i] = reading_whole(random_below(seed, 3) * random_below(seed, INTERVAL_NS),
					    INTERVAL_NS);
		readings[i].running /= random_below(seed, 5) ? 1 : 2;
		readings[i].unwatched = !random_below(seed, 5);
		if (!random_below(seed, 8))
			readings[i] = reading_unknown(PTOP_UNMONITORED, 1);
	}
}

TEST(a_baseline_has_the_numbers_that_its_frames_showed)
{
	struct sample_moments shown[32] = { 0 }, kept[32] = { 0 };
	struct recent recent = { 0 };
	const refs *columns = &recent.columns[SCOPE_TASK];
	uint64_t seed = 1;

	for (int frame = 0; frame < 3 * RECENT_FRAMES; frame++) {
		add_task(
			(struct task_info){
				.id = 1, .pid = 1, .tid = 1, .rss_bytes = random_below(&seed, 9) },
			0);
		add_task((struct task_info){ .id = 2, .process_id = 1, .pid = 1, .tid = 1 }, 0);
		if (frame % 4)
			add_random_readings(
				tick_add_sample(&rig.tick, (struct sample){ ROW_THREAD, 2 }),
				&seed);
		end_frame();
		recent_add(&recent, rig.frame, false);
		for (size_t i = 0; frame >= 2 * RECENT_FRAMES && i < columns->len; i++) {
			double number = comparable_number(rig.frame, &rig.frame->rows.items[1],
							  columns->items[i]);

			if (isfinite(number))
				moments_add(&shown[i], number);
		}
	}
	recent_moments(&recent, rig.frame, &rig.frame->rows.items[1], kept);
	assert_true(columns->len > 3);
	for (size_t i = 0; i < columns->len; i++) {
		assert_true(kept[i].count > 0 && kept[i].count == shown[i].count);
		assert_near(kept[i].mean, shown[i].mean, 1e-9 * shown[i].mean);
	}
	recent_done(&recent);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			sleepers_are_merged_in_order_however_their_ids_arrive, start, stop),
		cmocka_unit_test_setup_teardown(a_baseline_has_the_numbers_that_its_frames_showed,
						start, stop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
