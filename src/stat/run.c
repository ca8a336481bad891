#include "stat/run.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "cli/cli.h"
#include "process/child.h"
#include "process/descriptors.h"
#include "process/signals.h"
#include "util/clock.h"

struct run {
	const struct stat_options *options;
	struct stat_report *report;
	struct child child;
	struct counting counting;
	uint64_t started_at, read_at;
	int signal;       /* that asked ptop to end */
	bool interrupted; /* by that, by Ctrl-C, or by a closed output */
};

static uint64_t timeval_to_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * 1000;
}

static struct command_usage reaped_since(struct command_usage before)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (struct command_usage){
		timeval_to_ns(usage.ru_utime) - before.user_ns,
		timeval_to_ns(usage.ru_stime) - before.system_ns,
		(uint64_t)usage.ru_nvcsw - before.voluntary_switches,
		(uint64_t)usage.ru_nivcsw - before.forced_switches,
	};
}

/* False if the run ended before the deadline. */
static bool wait_until(struct run *run, uint64_t deadline, bool started)
{
	do {
		uint64_t look = started ? run->counting.next_look : NEVER;
		struct signals signals = signals_wait(NULL, 0, MIN(deadline, look));

		run->interrupted |= signals.ending != 0;
		/* Ctrl-C reaches the command too, and is for the command to act on. */
		if (signals.ending && (signals.from_kill || !run->child.pid)) {
			run->signal = signals.ending;
			return false;
		}
		if (signals.child)
			child_reap_orphans(&run->child);
		if (signals.child && child_has_ended(&run->child))
			return false;
		if (now_ns() >= look && !counting_look(&run->counting) && !run->child.pid)
			return false;
	} while (now_ns() < deadline);
	return true;
}

static bool take_counts(struct run *run)
{
	uint64_t now = now_ns();
	uint64_t length = now - run->read_at;
	struct tally tally = { .setup = run->counting.setup };

	counting_read(&run->counting);
	run->read_at = now;
	if (!run->options->interval_ns)
		return true;
	tally_add_run(&tally, &run->counting, SPAN_LATEST, length);
	counting_forget_latest(&run->counting);
	bool written = stat_report_interval(run->report, &tally, now - run->started_at);

	tally_clear(&tally);
	run->interrupted |= !written;
	return written;
}

static void count_to_end(struct run *run)
{
	const struct stat_options *options = run->options;
	uint64_t period = options->interval_ns;
	uint64_t end = options->timeout_ns ? run->started_at + options->timeout_ns : NEVER;

	for (uint64_t intervals = 1;; intervals++) {
		/* On a fixed grid, so that intervals neither drift nor bunch up after a stall. */
		uint64_t next =
			period ? run->read_at + period - (run->read_at - run->started_at) % period
			       : NEVER;
		bool goes_on = wait_until(run, MIN(next, end), true);

		if (!take_counts(run) || !goes_on || run->read_at >= end ||
		    intervals == options->interval_count)
			return;
	}
}

/* 0, or the status for a command that cannot be run. */
static int count(struct run *run, struct error *error)
{
	uint64_t delay = run->options->request.delay_ns;

	if (!delay) {
		counting_start(&run->counting);
		run->started_at = run->read_at = now_ns();
	}
	int status = child_release(&run->child, error);

	if (status)
		return status;
	if (delay) {
		bool goes_on = wait_until(run, now_ns() + delay, false);

		if (goes_on)
			counting_start(&run->counting);
		run->started_at = run->read_at = now_ns();
		if (!goes_on) {
			take_counts(run);
			return 0;
		}
	}
	count_to_end(run);
	return 0;
}

static void finish_command(struct run *run, struct command_usage before,
			   struct run_outcome *outcome)
{
	const struct stat_request *request = &run->options->request;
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
	bool whole_family = child_none_left();
	struct site *site = run->counting.sites.items[0];

	outcome->usage = reaped_since(before);
	outcome->has_usage = true;
	if (by_itself && !request->delay_ns && !request->no_inherit)
		site_check_command(site, outcome->usage.user_ns + outcome->usage.system_ns);
	if (by_itself && whole_family && !request->delay_ns && !request->no_inherit)
		site_inputs_take_usage(&site->inputs, &outcome->usage, site->total);
}

struct run_outcome stat_run(struct stat_report *output, struct tally *tally)
{
	const struct stat_request *request = &output->options->request;
	struct run run = { .options = output->options, .report = output };
	struct command_usage before = reaped_since((struct command_usage){ 0 });
	struct run_outcome outcome = { .status = EXIT_FAILURE };
	struct error error;

	if (request->command && !child_make(&run.child, request->command, -1, &error))
		return (struct run_outcome){ .status = report(&error, EXIT_FAILURE) };
	signals_catch();
	descriptors_raise_limit();
	if (counting_open(&run.counting, tally->setup, run.child.pid, &error))
		outcome.status = count(&run, &error);
	outcome.counted = !outcome.status;
	if (outcome.counted) {
		if (run.child.pid)
			finish_command(&run, before, &outcome);
		tally_add_run(tally, &run.counting, SPAN_TOTAL, run.read_at - run.started_at);
	} else {
		report(&error, outcome.status);
		if (run.child.pid)
			child_reap(&run.child);
	}
	counting_close(&run.counting);
	outcome.last = run.interrupted || run.signal;
	return outcome;
}
