#include "stat/run.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pipeline/pipeline.h"
#include "process/child.h"
#include "process/descriptors.h"
#include "stat/smi.h"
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
	uint64_t start_due; /* the end of -D's delay; 0 once the run's clock has started */
	uint64_t started_at, read_at;
	bool counting, was_stopped;
	/* Rates are over the time in which it counted: up to `counted_at`, and up to `read_at`. */
	uint64_t counted_at, counted_ns, counted_at_read_ns;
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

static void note_counted_time(struct run *run, uint64_t now)
{
	run->counted_ns += run->counting ? now - run->counted_at : 0;
	run->counted_at = now;
}

static void start_clock(struct run *run, uint64_t now)
{
	run->started_at = run->read_at = now;
	run->start_due = 0;
	schedule_tick(run);
}

static void set_counting(bool counting, void *context)
{
	struct run *run = context;

	if (counting == run->counting)
		return;
	if (counting)
		run->engine->ops->start(run->engine);
	note_counted_time(run, now_ns());
	if (!counting)
		inherit_engine_stop(run->engine);
	run->counting = counting;
	run->was_stopped |= !counting;
	if (run->start_due || !run->started_at)
		start_clock(run, run->counted_at);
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
		set_counting(true, run);
	uint64_t due = run->engine->ops->service(run->engine);

	if (tasks_have_ended(run))
		source->due = 0;
	return due;
}

static enum loop_step on_signals(struct source *source, struct signals signals)
{
	struct run *run = CONTAINER_OF(source, struct run, source);

	run->interrupted |= signals.ending != 0;
	/* Ctrl-C reaches the command too, and is for the command to act on. */
	if (signals.ending && (signals.from_kill || !run->child.pid))
		run->signal = signals.ending;
	if (signals.child)
		child_reap_orphans(&run->child);
	return run->signal || (signals.child && child_has_ended(&run->child)) ? LOOP_LAST_FRAME
									      : LOOP_CONTINUE;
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
		run->tick.summary.interval_ns = run->counted_at_read_ns;
		run->tally->stopped_ns = run->read_at - run->started_at - run->counted_at_read_ns;
	} else {
		run->engine->ops->tick(run->engine, &run->tick);
		note_counted_time(run, now);
		run->tick.summary.interval_ns = run->counted_ns - run->counted_at_read_ns;
		run->counted_at_read_ns = run->counted_ns;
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

static uint64_t prepare(struct sink *sink, struct pollfd *fds)
{
	const struct control *control = CONTAINER_OF(sink, struct run, sink)->report->control;

	if (control && control->listening)
		fds[0] = (struct pollfd){ .fd = control->commands, .events = POLLIN };
	return NEVER;
}

static enum loop_step on_wake(struct sink *sink, const struct pollfd *fds, struct signals signals)
{
	struct run *run = CONTAINER_OF(sink, struct run, sink);

	(void)signals;
	if (fds[0].revents)
		control_serve(run->report->control, set_counting, run);
	return LOOP_CONTINUE;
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
		set_counting(true, run);
	else if (delay_ns == NEVER)
		start_clock(run, now_ns());
	int status = child_release(&run->child, error);

	if (status)
		return status;
	if (delay_ns && delay_ns != NEVER)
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
	if (by_itself && !request->delay_ns && !run->was_stopped && !request->no_inherit)
		target_take_usage(inherit_engine_command(run->engine), &outcome->usage,
				  !outcome->account.left_running);
}

struct run_outcome stat_run_once(struct stat_report *output, struct tally *tally)
{
	static const struct source_ops source_ops = {
		.service = service, .on_signals = on_signals, .next = next, .finished = finished
	};
	static const struct sink_ops sink_ops = { .prepare = prepare,
						  .on_wake = on_wake,
						  .on_frame = on_frame };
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
		/* Ctrl-C can end the command before its counters are open, which is no error. */
		if (run.child.pid && signals_ending_seen())
			outcome.status = STATUS_SIGNALLED + signals_ending_seen();
		else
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

/* Runs the line of --pre or --post, if there is one, and gives its status. */
static int run_hook(const char *flag, char *line)
{
	static char shell[] = "/bin/sh", dash_c[] = "-c";
	struct error error;

	if (!line)
		return 0;
	struct child_stop end = child_run((char *[]){ shell, dash_c, line, NULL }, &error);

	if (end.signal)
		return STATUS_SIGNALLED + end.signal;
	if (end.status && !end.never_ran)
		error_set(&error, "the command of %s failed with status %d", flag, end.status);
	return end.status ? report(&error, end.status) : 0;
}

static struct run_outcome run_between_hooks(struct stat_report *output, struct tally *tally)
{
	const struct stat_options *options = output->options;

	if (options->verbose && options->repeats != 1)
		fprintf(stderr, "[ ptop stat: executing run #%" PRIu64 " ... ]\n",
			tally->elapsed.runs + 1);
	struct run_outcome outcome = { .status = run_hook("--pre", options->pre) };

	if (outcome.status)
		return outcome;
	if (options->sync)
		sync();
	outcome = stat_run_once(output, tally);
	int status = outcome.counted ? run_hook("--post", options->post) : 0;

	outcome.status = status ? status : outcome.status;
	outcome.last |= status != 0;
	return outcome;
}

static int run_all(struct stat_report *output, struct tally *tally)
{
	uint64_t repeats = output->options->repeats;
	struct run_outcome outcome;

	/* Runs without end have no mean to wait for, so each is printed. */
	do {
		outcome = run_between_hooks(output, tally);
		if (outcome.counted && !outcome.last)
			conditions_add_run(&output->conditions, outcome.elapsed_ns,
					   outcome.has_usage ? &outcome.account : NULL);
	} while (outcome.counted && !outcome.last &&
		 (repeats ? tally->elapsed.runs < repeats : print_totals(output, tally, &outcome)));
	print_totals(output, tally, &outcome);
	return outcome.status;
}

static int set_up_and_run(struct stat_report *output, const struct selection *selection)
{
	const struct stat_options *options = output->options;
	struct inherit_setup setup;
	struct tally tally = { .setup = &setup, .selection = selection };
	struct error error;
	bool froze = false;
	bool ready = inherit_setup_init(&setup, &options->request, &selection->counted, &error) &&
		     control_open(output->control, &error);

	if (ready && options->smi_cost)
		ready = smi_freeze(&froze, &error);
	int status = ready ? run_all(output, &tally) : report(&error, EXIT_FAILURE);

	if (froze)
		smi_unfreeze();
	control_close(output->control);
	inherit_setup_done(&setup);
	return status;
}

int stat_run(struct stat_options *options)
{
	struct selection selection;
	struct stat_report output;
	struct error error;
	int status;

	/* The output is opened first, or a descriptor of ptop's own could pass for --log-fd's. */
	if (!selection_init(&selection, options, &error)) {
		status = report(&error, EXIT_USAGE);
	} else if (!stat_report_open(&output, options, selection.counted.plan, &error)) {
		status = report(&error, EXIT_FAILURE);
	} else {
		output.control = &options->control;
		status = stat_report_close(&output, set_up_and_run(&output, &selection));
	}
	selection_done(&selection);
	return status;
}
