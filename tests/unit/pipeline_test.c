/* The loop, on a scripted source and clock. Each call is noted in a log, with its time. */
#include "unit.h"

#include <signal.h>

#include "pipeline/pipeline.h"
#include "util/clock.h"
#include "util/text.h"

#define PERIOD 10
#define SINK_FD 7

/* The clock jumps to each deadline, or to one of these if that comes first. */
struct happening {
	uint64_t at;
	struct signals signals;
	bool readable; /* SINK_FD */
};

struct test_sink {
	struct sink sink;
	const char *name;
	uint64_t deadline;     /* 0 if it has none */
	uint64_t refuses_from; /* the number of the first frame that it cannot take, or 0 */
	enum loop_step on_readable;
	bool steps_on_readable, resumes_on_readable;
};

static struct {
	struct source source;
	struct pipeline pipeline;
	struct test_sink first, second;
	struct plan plan;
	struct tick tick;
	const struct happening *happening;
	uint64_t now, service_due;
	uint64_t ticks, most_ticks, last_tick, new_plan_at, jump_at;
	enum loop_step on_ending;
	char log[512];
} rig;

static uint64_t scripted_now(void)
{
	return rig.now;
}

static struct signals scripted_wait(struct pollfd *fds, size_t count, uint64_t deadline)
{
	const struct happening *happening = rig.happening;

	if (!happening || !happening->at || happening->at > deadline) {
		assert_true(deadline != NEVER);
		rig.now = deadline > rig.now ? deadline : rig.now;
		return (struct signals){ .ending = 0 };
	}
	rig.happening++;
	rig.now = happening->at;
	for (size_t i = 0; i < count; i++)
		fds[i].revents = fds[i].fd == SINK_FD && happening->readable ? POLLIN : 0;
	return happening->signals;
}

static void note(const char *who, const char *what)
{
	text_append(rig.log, sizeof(rig.log), "%s%s%s@%d", *rig.log ? " " : "", who, what,
		    (int)rig.now);
}

static uint64_t service(struct source *source)
{
	(void)source;
	if (rig.service_due && rig.now >= rig.service_due) {
		note("", "service");
		rig.service_due = 0;
	}
	return rig.service_due ? rig.service_due : NEVER;
}

static enum loop_step on_signals(struct source *source, struct signals signals)
{
	(void)source;
	return signals.ending ? rig.on_ending : LOOP_CONTINUE;
}

/* In each tick a new process appears, and runs for one second. */
static bool next(struct source *source, struct source_tick *given)
{
	if (rig.ticks == rig.most_ticks)
		return false;
	uint64_t id = ++rig.ticks;

	source->due = rig.now + PERIOD;
	tick_reset(&rig.tick, &rig.plan);
	tick_add_task(&rig.tick, &(struct task_info){ .id = id, .pid = (pid_t)id, .name = "job" });
	tick_add_sample(&rig.tick,
			(struct sample){ .kind = ROW_PROCESS, .id = id })[INPUT_CPU_TIME] =
		reading_whole(NS_PER_S, NS_PER_S);
	*given = (struct source_tick){ .tick = &rig.tick,
				       .plan = &rig.plan,
				       .new_plan = id == rig.new_plan_at,
				       .jumped = id == rig.jump_at };
	return true;
}

static bool finished(const struct source *source)
{
	(void)source;
	return rig.ticks == rig.last_tick;
}

static uint64_t prepare(struct sink *sink, struct pollfd *fds)
{
	const struct test_sink *self = CONTAINER_OF(sink, struct test_sink, sink);

	if (self == &rig.second)
		fds[FDS_FOR_A_SINK - 1].fd = SINK_FD;
	return self->deadline ? self->deadline : NEVER;
}

static enum loop_step on_wake(struct sink *sink, const struct pollfd *fds, struct signals signals)
{
	struct test_sink *self = CONTAINER_OF(sink, struct test_sink, sink);

	(void)signals;
	if (self->deadline && rig.now >= self->deadline) {
		note(self->name, ":deadline");
		self->deadline = 0;
	}
	if (!fds[FDS_FOR_A_SINK - 1].revents)
		return LOOP_CONTINUE;
	note(self->name, ":read");
	if (self->steps_on_readable)
		pipeline_step(&rig.pipeline);
	rig.pipeline.paused &= !self->resumes_on_readable;
	return self->on_readable;
}

static bool on_frame(struct sink *sink, const struct pipeline *pipeline)
{
	const struct test_sink *self = CONTAINER_OF(sink, struct test_sink, sink);

	note(self->name, pipeline->over ? ":last" : "");
	return !self->refuses_from || rig.ticks < self->refuses_from;
}

static void on_end(struct sink *sink, const struct pipeline *pipeline)
{
	(void)pipeline;
	if (sink == &rig.second.sink)
		note("", "end");
}

static int set_up(__attribute__((unused)) void **state)
{
	static const struct source_ops source_ops = {
		.service = service, .on_signals = on_signals, .next = next, .finished = finished
	};
	static const struct sink_ops sink_ops = {
		.prepare = prepare, .on_wake = on_wake, .on_frame = on_frame, .on_end = on_end
	};

	memset(&rig, 0, sizeof(rig));
	rig.source = (struct source){ .ops = &source_ops, .due = PERIOD };
	rig.first = (struct test_sink){ .sink.ops = &sink_ops, .name = "a" };
	rig.second = (struct test_sink){ .sink.ops = &sink_ops, .name = "b" };
	rig.most_ticks = 100;
	pipeline_init(&rig.pipeline, &rig.source,
		      (struct model_options){ .keep_totals = true, .totals = TOTALS_BY_NAME });
	rig.pipeline.clock = (struct pipeline_clock){ .now = scripted_now, .wait = scripted_wait };
	pipeline_add_sink(&rig.pipeline, &rig.first.sink);
	pipeline_add_sink(&rig.pipeline, &rig.second.sink);
	return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
	pipeline_done(&rig.pipeline);
	tick_done(&rig.tick);
	return 0;
}

static const char *run(uint64_t frame_limit, const struct happening *happenings)
{
	rig.pipeline.frame_limit = frame_limit;
	rig.happening = happenings;
	pipeline_run(&rig.pipeline);
	return rig.log;
}

static uint64_t seconds_in_totals(void)
{
	vec_each(row, &rig.pipeline.frame->rows)
		if (row->kind == ROW_TOTAL)
			return row->figures->measures[INPUT_CPU_TIME].count.value / NS_PER_S;
	return 0;
}

TEST(each_sink_gets_each_frame_in_order_up_to_the_limit)
{
	assert_string_equal(run(2, NULL), "a@10 b@10 a:last@20 b:last@20 end@20");
}

TEST(a_source_can_say_that_its_tick_was_the_last)
{
	rig.last_tick = 1;
	assert_string_equal(run(0, NULL), "a:last@10 b:last@10 end@10");
}

TEST(a_source_that_runs_out_ends_the_loop)
{
	rig.most_ticks = 1;
	assert_string_equal(run(0, NULL), "a@10 b@10 end@20");
}

TEST(with_no_frame_there_is_nothing_to_end)
{
	rig.most_ticks = 0;
	assert_string_equal(run(0, NULL), "");
}

TEST(work_between_ticks_is_done_on_time_and_moves_no_tick)
{
	rig.service_due = 3;
	rig.first.deadline = 6;
	assert_string_equal(run(1, (struct happening[]){ { .at = 8, .readable = true }, { 0 } }),
			    "service@3 a:deadline@6 b:read@8 a:last@10 b:last@10 end@10");
}

TEST(a_signal_can_stop_it_without_a_frame)
{
	rig.on_ending = LOOP_STOP;
	assert_string_equal(
		run(0, (struct happening[]){ { .at = 15, .signals.ending = SIGTERM }, { 0 } }),
		"a@10 b@10 end@15");
}

TEST(a_last_frame_comes_at_once_and_outweighs_a_stop)
{
	rig.on_ending = LOOP_LAST_FRAME;
	rig.second.on_readable = LOOP_STOP;
	assert_string_equal(
		run(0,
		    (struct happening[]){ { .at = 4, .signals.ending = SIGINT, .readable = true },
					  { 0 } }),
		"b:read@4 a:last@4 b:last@4 end@4");
}

TEST(a_sink_that_fails_keeps_the_frame_from_later_ones)
{
	rig.first.refuses_from = 2;
	assert_string_equal(run(0, NULL), "a@10 b@10 a@20 end@20");
}

TEST(no_tick_is_taken_while_it_is_paused)
{
	rig.pipeline.paused = rig.second.resumes_on_readable = true;
	assert_string_equal(run(1, (struct happening[]){ { .at = 95, .readable = true }, { 0 } }),
			    "b:read@95 a:last@95 b:last@95 end@95");
}

TEST(a_frame_that_a_sink_asks_for_is_outside_the_limit)
{
	rig.second.steps_on_readable = true;
	assert_string_equal(run(1, (struct happening[]){ { .at = 2, .readable = true }, { 0 } }),
			    "b:read@2 a@2 b@2 a:last@12 b:last@12 end@12");
}

TEST(a_new_plan_starts_the_totals_again_and_keeps_the_tasks)
{
	rig.new_plan_at = 3;
	run(4, NULL);
	assert_int_equal(seconds_in_totals(), 2);
	assert_int_equal(rig.pipeline.frame->processes, 4);
}

TEST(a_jump_forgets_the_tasks_too)
{
	rig.jump_at = 3;
	run(4, NULL);
	assert_int_equal(seconds_in_totals(), 2);
	assert_int_equal(rig.pipeline.frame->processes, 2);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(each_sink_gets_each_frame_in_order_up_to_the_limit),
		CASE(a_source_can_say_that_its_tick_was_the_last),
		CASE(a_source_that_runs_out_ends_the_loop),
		CASE(with_no_frame_there_is_nothing_to_end),
		CASE(work_between_ticks_is_done_on_time_and_moves_no_tick),
		CASE(a_signal_can_stop_it_without_a_frame),
		CASE(a_last_frame_comes_at_once_and_outweighs_a_stop),
		CASE(a_sink_that_fails_keeps_the_frame_from_later_ones),
		CASE(no_tick_is_taken_while_it_is_paused),
		CASE(a_frame_that_a_sink_asks_for_is_outside_the_limit),
		CASE(a_new_plan_starts_the_totals_again_and_keeps_the_tasks),
		CASE(a_jump_forgets_the_tasks_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
