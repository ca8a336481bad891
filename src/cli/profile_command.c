/* ptop profile */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/profile_options.h"
#include "host/proc.h"
#include "output/perf_pipe.h"
#include "output/profile.h"
#include "process/child.h"
#include "process/descriptors.h"
#include "process/privilege.h"
#include "process/signals.h"
#include "profile/summary.h"
#include "profile/symbol_lists.h"

struct run {
	struct profile_options options;
	FILE *out;
	struct child child;
	struct sample_source *source;
	struct spaces spaces;
	struct stack_histogram histogram;
	struct perf_pipe pipe;
	int signal; /* that asked ptop to end */
	int write_error;
};

static bool find_target(struct run *run, struct error *error)
{
	struct sample_source_request *request = &run->options.request;
	pid_t id = request->tid ? request->tid : request->pid;

	if (run->options.is_faulty)
		return fail(error,
			    "cannot sample %s: it opens here, but does not count known work "
			    "(see `ptop doctor`, or sample cpu-clock)",
			    request->sampling.name);
	if (run->options.command)
		return true;
	if (!proc_matches_namespace())
		return fail(error, "/proc belongs to another PID namespace (mount this one's)");
	request->pid = proc_process_of(id);
	if (!request->pid)
		return fail(error, "there is no %s %d, or it is hidden from this user",
			    request->tid ? "thread" : "process", id);
	return request->tid || request->pid == id ||
	       fail(error, "%d is a thread of process %d (use -p %d, or -t %d)", id, request->pid,
		    request->pid, id);
}

static bool open_output(struct run *run, struct error *error)
{
	const struct profile_options *options = &run->options;

	if (options->output) {
		run->out = fopen(options->output, "we");
		return run->out ||
		       fail(error, "cannot write to %s: %s", options->output, strerror(errno));
	}
	run->out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
	if (!run->out)
		return fail(error, "cannot write to standard output: %s", strerror(errno));
	/* What a command prints would spoil a format that a program reads. */
	if (options->format != PROFILE_TABLE)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	return true;
}

static bool start(struct run *run, struct error *error)
{
	struct sample_source_request *request = &run->options.request;

	if (run->options.command) {
		if (!child_make(&run->child, run->options.command, -1, error))
			return false;
		request->pid = run->child.pid;
		request->sampling.enable_on_exec = true;
	}
	signals_catch();
	descriptors_raise_limit();
	run->source = sample_source_open(request, error);
	if (run->source && run->options.format == PROFILE_PERF) {
		run->pipe = (struct perf_pipe){ run->out, sample_source_sampler(run->source) };
		perf_pipe_start(&run->pipe, sample_source_facts(run->source).event,
				kallsyms_text_start());
	}
	return run->source;
}

static void take_record(const struct ring_record *record, void *context)
{
	struct run *run = context;

	if (!run->pipe.out)
		stack_histogram_add(&run->histogram, &run->spaces, record);
	else if (!ferror(run->out))
		perf_pipe_put(&run->pipe, record);
}

static void drain(struct run *run)
{
	sample_source_drain(run->source, take_record, run);
	if (run->pipe.out && !ferror(run->out))
		perf_pipe_end_round(&run->pipe);
	if (ferror(run->out) && !run->write_error)
		run->write_error = errno;
}

static bool is_over(struct run *run, struct signals signals)
{
	/* Ctrl-C reaches a command too, and is for the command to act on. */
	if (signals.ending && (signals.from_kill || !run->child.pid)) {
		run->signal = signals.ending;
		return true;
	}
	if (!run->child.pid)
		return sample_source_is_over(run->source);
	child_reap_orphans(&run->child);
	return child_has_ended(&run->child);
}

/* Gives the time that it took. */
static uint64_t sample_to_end(struct run *run)
{
	uint64_t began = now_ns();
	uint64_t end = run->options.duration_ns ? began + run->options.duration_ns : NEVER;
	struct pollfd ring = { sampler_fd(sample_source_sampler(run->source)), POLLIN, 0 };

	drain(run);
	for (bool over = false; !over && !run->write_error && now_ns() < end;) {
		over = is_over(run, signals_wait(&ring, 1,
						 MIN(end, sample_source_next_drain(run->source))));
		drain(run);
	}
	return now_ns() - began;
}

static void print(struct run *run, const struct sample_source_facts *facts, uint64_t duration_ns)
{
	enum profile_format format = run->options.format;
	struct profile *profile =
		summarize(&run->spaces.objects, &run->histogram, 1, facts, duration_ns);

	if (format == PROFILE_TABLE)
		profile_print_table(run->out, profile);
	else if (format == PROFILE_JSON)
		profile_print_json(run->out, profile, run->options.request.sampling.callers);
	else if (format == PROFILE_FOLDED)
		profile_print_folded(run->out, profile);
	/* These two have no place for notes. */
	if (format == PROFILE_FOLDED || format == PROFILE_PERF)
		profile_print_notes(stderr, profile, "ptop: ");
	profile_free(profile);
}

/* Ends a command that outlived the sampling, and gives the status to exit with. */
static int finish_command(struct run *run)
{
	if (child_has_ended(&run->child))
		return child_reap(&run->child);
	child_stop(&run->child, NULL);
	/* Running out of the time that it was given is no failure of the command's. */
	return run->signal ? STATUS_SIGNALLED + run->signal : EXIT_SUCCESS;
}

static int profile(struct run *run)
{
	struct error error;
	int status = start(run, &error) ? child_release(&run->child, &error) : EXIT_FAILURE;

	if (status) {
		if (run->child.pid)
			child_reap(&run->child);
		return report(&error, status);
	}
	uint64_t duration_ns = sample_to_end(run);
	struct sample_source_facts facts = sample_source_facts(run->source);

	if (run->pipe.out && !run->write_error)
		perf_pipe_finish(&run->pipe, facts.totals.lost);
	sample_source_close(run->source);
	run->source = NULL;
	if (run->child.pid)
		status = finish_command(run);
	if (!privilege_keep(NEEDS_SYMBOLS, &error))
		return report(&error, EXIT_FAILURE);
	print(run, &facts, duration_ns);
	errno = run->write_error ? run->write_error : errno;
	return finish_output(run->out,
			     run->options.output ? run->options.output : "standard output", status);
}

int run_profile(int argc, char **argv)
{
	struct run run = { .histogram.depth = DEEPEST_STACK };
	struct error error;

	if (!profile_options_parse(&run.options, argc, argv, &error) ||
	    (!run.options.help && !profile_options_choose_event(&run.options, &error)))
		return report(&error, EXIT_USAGE);
	if (run.options.help) {
		fputs(profile_usage, stdout);
		return finish_output(stdout, "standard output", EXIT_SUCCESS);
	}
	if (!find_target(&run, &error) || !open_output(&run, &error))
		return report(&error, EXIT_FAILURE);
	run.histogram.by_process = run.options.format == PROFILE_FOLDED;
	spaces_init(&run.spaces, false);
	int status = profile(&run);

	sample_source_close(run.source);
	stack_histogram_clear(&run.histogram);
	spaces_done(&run.spaces);
	fclose(run.out);
	return status;
}
