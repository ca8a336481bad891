#include "stat/run.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "pipeline/pipeline.h"
#include "process/child.h"
#include "process/descriptors.h"
#include "util/clock.h"
#include "util/message.h"

/* One run, from starting the command to its last counts. */
struct run {
	struct source source;
	struct sink sink;
	struct pipeline pipeline;
	const struct stat_options *options;
	struct stat_report *report;
	struct tally *tally; /* of all runs */
	struct child child;
	struct engine *engine;
	struct tick tick;
	uint64_t start_due; /* the end of -D's delay; 0 once counting has started */
	uint64_t started_at, read_at;
	bool gives_totals; /* the next tick is the whole run's */
	int signal;        /* that asked ptop to end */
	bool interrupted;  /* by that, by Ctrl-C, or by a closed output */
};

static uint64_t end_of(const struct run *run)
{
	return run->options->timeout_ns ? run->started_at + run->options->timeout_ns : NEVER;
}

/* Intervals lie on a fixed grid, so that they neither drift nor bunch up after a stall. */
static void schedule_tick(struct run *run)
{
	uint64_t period = run->options->interval_ns;
	uint64_t next =
		period ? run->read_at + period - (run->read_at - run->started_at) % period : NEVER;

	run->source.due = MIN(next, end_of(run));
}

static void start_counting(struct run *run)
{
	run->engine->ops->start(run->engine);
	run->started_at = run->read_at = now_ns();
	run->start_due = 0;
	schedule_tick(run);
}

/* Beside -p or -t, a command sets how long to count. */
static bool tasks_have_ended(const struct run *run)
{
	return !run->child.pid && run->engine->ops->finished(run->engine);
}

static uint64_t service(struct source *source)
{
	struct run *run = CONTAINER_OF(source, struct run, source);

	if (run->start_due > now_ns())
		return run->start_due;
	if (run->start_due)
		start_counting(run);
	uint64_t due = run->engine->ops->service(run->engine);

	if (tasks_have_ended(run))
		source->due = 0;
	return due;
}

static enum action on_signals(struct source *source, struct signals signals)
{
	struct run *run = CONTAINER_OF(source, struct run, source);

	run->interrupted |= signals.ending != 0;
	/* Ctrl-C reaches the command too, and is for the command to act on. */
	if (signals.ending && (signals.from_kill || !run->child.pid))
		run->signal = signals.ending;
	if (signals.child)
		child_reap_orphans(&run->child);
	return run->signal || (signals.child && child_has_ended(&run->child)) ? ACTION_LAST_FRAME
									      : ACTION_CONTINUE;
}

static bool next(struct source *source, struct source_tick *given)
{
	struct run *run = CONTAINER_OF(source, struct run, source);
	const struct plan *plan = run->tally->setup->set.plan;
	uint64_t now = now_ns();

	tick_reset(&run->tick, plan);
	if (run->start_due) /* it ended during the delay */
		run->started_at = run->read_at = now;
	if (run->gives_totals) {
		inherit_engine_totals(run->engine, &run->tick);
		run->tick.summary.interval_ns = run->read_at - run->started_at;
	} else {
		run->engine->ops->tick(run->engine, &run->tick);
		run->tick.summary.interval_ns = now - run->read_at;
		run->read_at = now;
		schedule_tick(run);
	}
	*given = (struct source_tick){ .tick = &run->tick, .plan = plan };
	return true;
}

static bool finished(const struct source *source)
{
	const struct run *run = CONTAINER_OF(source, const struct run, source);

	return run->read_at >= end_of(run) || tasks_have_ended(run);
}

static bool on_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct run *run = CONTAINER_OF(sink, struct run, sink);
	struct tally interval = { .setup = run->tally->setup, .selection = run->tally->selection };

	if (run->gives_totals)
		tally_add_run(run->tally, run->engine, pipeline->frame, &run->tick);
	if (run->gives_totals || !run->options->interval_ns)
		return true;
	tally_add_run(&interval, run->engine, pipeline->frame, &run->tick);
	bool written = stat_report_interval(run->report, &interval, run->read_at - run->started_at);

	tally_clear(&interval);
	run->interrupted |= !written;
	return written;
}

/* 0, or the status for a command that cannot be run. */
static int count(struct run *run, struct error *error)
{
	uint64_t delay_ns = run->options->request.delay_ns;

	if (!delay_ns)
		start_counting(run);
	int status = child_release(&run->child, error);

	if (status)
		return status;
	if (delay_ns)
		run->start_due = now_ns() + delay_ns;
	pipeline_run(&run->pipeline);
	return 0;
}

static struct command_usage reaped_since(struct command_usage before)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (struct command_usage){
		.user_ns = timeval_to_ns(usage.ru_utime) - before.user_ns,
		.system_ns = timeval_to_ns(usage.ru_stime) - before.system_ns,
		.voluntary_switches = (uint64_t)usage.ru_nvcsw - before.voluntary_switches,
		.forced_switches = (uint64_t)usage.ru_nivcsw - before.forced_switches,
	};
}

static void finish_command(struct run *run, struct command_usage before,
			   struct run_outcome *outcome)
{
	const struct inherit_request *request = &run->options->request;
	bool by_itself = child_has_ended(&run->child);

	if (by_itself) {
		outcome->status = child_reap(&run->child);
	} else {
		struct child_stop stop = child_stop(&run->child, NULL);

		run->signal = run->signal ? run->signal : stop.signal;
		/* Running out of the time that it was given is no failure of the command's. */
		outcome->status = run->signal ? STATUS_SIGNALLED + run->signal : 0;
	}
	if (run->child.pid || !request_counts_command(request))
		return;
	outcome->account = child_account(&run->child);
	outcome->usage = reaped_since(before);
	outcome->has_usage = true;
	if (by_itself && !request->delay_ns && !request->no_inherit)
		target_take_usage(inherit_engine_command(run->engine), &outcome->usage,
				  !outcome->account.left_running);
}

struct run_outcome stat_run_once(struct stat_report *output, struct tally *tally)
{
	static const struct source_ops source_ops = {
		.service = service, .on_signals = on_signals, .next = next, .finished = finished
	};
	static const struct sink_ops sink_ops = { .on_frame = on_frame };
	char **command = output->options->request.command;
	struct run run = {
		.source = { .ops = &source_ops, .due = NEVER },
		.sink.ops = &sink_ops,
		.options = output->options,
		.report = output,
		.tally = tally,
	};
	struct command_usage before = reaped_since((struct command_usage){ 0 });
	struct run_outcome outcome = { .status = EXIT_FAILURE };
	struct error error;

	if (command && !child_make(&run.child, command, -1, &error))
		return (struct run_outcome){ .status = report(&error, EXIT_FAILURE) };
	signals_catch();
	descriptors_raise_limit();
	pipeline_init(&run.pipeline, &run.source, (struct model_options){ .totals = TOTALS_NONE });
	pipeline_add_sink(&run.pipeline, &run.sink);
	run.pipeline.frame_limit = run.options->interval_count;
	run.engine = inherit_engine_new(tally->setup, run.child.pid, &error);
	if (run.engine)
		outcome.status = count(&run, &error);
	outcome.counted = !outcome.status;
	if (outcome.counted) {
		if (run.child.pid)
			finish_command(&run, before, &outcome);
		run.gives_totals = true;
		pipeline_step(&run.pipeline);
		outcome.elapsed_ns = run.read_at - run.started_at;
	} else {
		report(&error, outcome.status);
		if (run.child.pid)
			child_reap(&run.child);
	}
	if (run.engine)
		run.engine->ops->free(run.engine);
	pipeline_done(&run.pipeline);
	tick_done(&run.tick);
	outcome.last = run.interrupted || run.signal;
	return outcome;
}

static bool print_totals(struct stat_report *output, struct tally *tally,
			 const struct run_outcome *outcome)
{
	const struct stat_options *options = output->options;
	bool wanted = tally->elapsed.runs && (!options->interval_ns || options->summary);
	bool written = !wanted || stat_report_totals(output, tally,
						     outcome->has_usage ? &outcome->usage : NULL);

	tally_clear(tally);
	return written;
}

static int run_all(struct stat_report *output, struct tally *tally)
{
	uint64_t repeats = output->options->repeats;
	struct run_outcome outcome;

	/* Runs without end have no mean to wait for, so each is printed. */
	do {
		outcome = stat_run_once(output, tally);
		if (outcome.counted && !outcome.last)
			conditions_add_run(&output->conditions, outcome.elapsed_ns,
					   outcome.has_usage ? &outcome.account : NULL);
	} while (outcome.counted && !outcome.last &&
		 (repeats ? tally->elapsed.runs < repeats : print_totals(output, tally, &outcome)));
	print_totals(output, tally, &outcome);
	return outcome.status;
}

int stat_run(struct stat_options *options)
{
	struct selection selection;
	struct inherit_setup setup;
	struct tally tally = { .setup = &setup, .selection = &selection };
	struct stat_report output;
	struct error error;
	int status;

	/* The output is opened first, or a descriptor of ptop's own could pass for --log-fd's. */
	if (!selection_init(&selection, options, &error)) {
		status = report(&error, EXIT_USAGE);
	} else if (!stat_report_open(&output, options, selection.counted.plan, &error)) {
		status = report(&error, EXIT_FAILURE);
	} else {
		status = inherit_setup_init(&setup, &options->request, &selection.counted, &error)
				 ? run_all(&output, &tally)
				 : report(&error, EXIT_FAILURE);
		inherit_setup_done(&setup);
		status = stat_report_close(&output, status);
	}
	selection_done(&selection);
	return status;
}
