/* ptop profile */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/cli.h"
#include "config/values.h"
#include "counter/event_list.h"
#include "counter/kernel.h"
#include "counter/probe.h"
#include "host/proc.h"
#include "output/perf_pipe.h"
#include "output/profile.h"
#include "process/child.h"
#include "process/descriptors.h"
#include "process/privilege.h"
#include "process/signals.h"
#include "profile/summary.h"
#include "profile/symbol_lists.h"
#include "util/text.h"

#define LONGEST_DURATION 1e9

static const char usage[] =
	"Usage: ptop profile [OPTION...] (-p PID | -t TID | -- COMMAND...)\n"
	"\n"
	"Show the functions in which an event happens.\n"
	"\n"
	"What to sample:\n"
	"  -p PID             this process, and the threads and children that it starts\n"
	"  -t TID             only this thread\n"
	"  -- COMMAND...      start it, and end with it\n"
	"  --duration S       stop after S seconds; Ctrl-C also stops\n"
	"\n"
	"How:\n"
	"  -e EVENT           default: cycles, or cpu-clock with no PMU\n"
	"  -F HZ              samples a second (default 4000)\n"
	"  -c N               or a sample after every N events\n"
	"  -g                 also callers, by frame pointers\n"
	"  --config FILE      a file with short names for events\n"
	"\n"
	"Output:\n"
	"  --format table|json|folded|perf\n"
	"                     folded is for flame graphs; perf is for perf report and perf script\n"
	"  --output FILE      in place of standard output\n"
	"\n"
	"  -h, --help\n";

enum profile_format {
	PROFILE_TABLE,
	PROFILE_JSON,
	PROFILE_FOLDED,
	PROFILE_PERF,
};

struct profile_options {
	bool help;
	/* Parsing leaves out its event, and the process of a thread or command. */
	struct sample_source_request request;
	const char *event, *config, *output;
	char **command;
	uint64_t duration_ns;
	enum profile_format format;
	bool is_faulty; /* the named event opens, and fails its probe */
};

enum {
	OPTION_DURATION = 256,
	OPTION_FORMAT,
	OPTION_CONFIG,
};

static const struct option long_options[] = {
	{ "pid", required_argument, NULL, 'p' },
	{ "tid", required_argument, NULL, 't' },
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "count", required_argument, NULL, 'c' },
	{ "duration", required_argument, NULL, OPTION_DURATION },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "output", required_argument, NULL, 'o' },
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static bool take_id(pid_t *id, const char *option, struct error *error)
{
	long number;

	if (*id || strchr(optarg, ','))
		return fail(error, "%s takes one id (run ptop profile for each)", option);
	if (!parse_whole(optarg, 1, INT_MAX, &number, error))
		return fail_within(error, "%s: ", option);
	*id = (pid_t)number;
	return true;
}

static bool take_rate(struct sampler_request *sampling, int option, struct error *error)
{
	long number;

	if (!parse_whole(optarg, 1, option == 'F' ? INT_MAX : LONG_MAX, &number, error))
		return fail_within(error, "-%c: ", option);
	if (option == 'F')
		sampling->frequency = (uint32_t)number;
	else
		sampling->period = (uint64_t)number;
	return !sampling->frequency || !sampling->period ||
	       fail(error, "-F and -c both say how often to sample (give one)");
}

static bool take_duration(struct profile_options *options, struct error *error)
{
	double seconds;

	if (!text_to_double(optarg, &seconds) || !(seconds >= 0.001 && seconds <= LONGEST_DURATION))
		return fail(error, "--duration: \"%s\" is not a number of seconds, 0.001 or more",
			    optarg);
	options->duration_ns = (uint64_t)(seconds * (double)NS_PER_S);
	return true;
}

static bool refuse_more_events(struct error *error)
{
	return fail(error, "a profile is of one event (run ptop profile for each)");
}

static bool take_option(struct profile_options *options, int option, struct error *error)
{
	static const char *const formats[] = { "table", "json", "folded", "perf", NULL };
	int format;

	switch (option) {
	case 'p':
		return take_id(&options->request.pid, "-p", error);
	case 't':
		return take_id(&options->request.tid, "-t", error);
	case 'F':
	case 'c':
		return take_rate(&options->request.sampling, option, error);
	case OPTION_DURATION:
		return take_duration(options, error);
	case OPTION_FORMAT:
		format = suggest_choice(optarg, formats, "format", error);
		options->format = (enum profile_format)format;
		return format >= 0;
	case 'e':
		if (options->event)
			return refuse_more_events(error);
		options->event = optarg;
		return true;
	case 'g':
		return options->request.sampling.callers = true;
	case 'o':
		options->output = strcmp(optarg, "-") ? optarg : NULL;
		return true;
	case OPTION_CONFIG:
		options->config = optarg;
		return true;
	case 'h':
		return options->help = true;
	default:
		return false;
	}
}

static bool parse_options(struct profile_options *options, int argc, char **argv,
			  struct error *error)
{
	for (int option;
	     (option = next_option(argc, argv, "p:t:e:F:c:go:h", long_options, error)) != -1;)
		if (!take_option(options, option, error))
			return false;
	if (options->help)
		return true;
	options->command = optind < argc ? argv + optind : NULL;
	options->request.sampling.callers |= options->format == PROFILE_FOLDED;
	int targets = !!options->command + !!options->request.pid + !!options->request.tid;

	if (targets != 1)
		return fail(error, "%s: give one of -p PID, -t TID and -- COMMAND%s",
			    targets ? "too much to profile" : "nothing to profile",
			    targets ? " (--duration S sets a time)" : "");
	if (options->format == PROFILE_PERF && !options->output && isatty(STDOUT_FILENO))
		return fail(error, "perf's format is not for a terminal (use --output FILE, or "
				   "pipe it to `perf report -i -`)");
	return true;
}

static bool take_named_event(struct profile_options *options, struct error *error)
{
	struct sampler_request *sampling = &options->request.sampling;
	struct event_list list = { .at = options->event };
	struct event_list_item item, another;
	int first = event_list_next(&list, &item, error);
	int second = first > 0 ? event_list_next(&list, &another, error) : 0;

	if (first < 0 || second < 0)
		return false;
	if (!first || second)
		return refuse_more_events(error);
	struct config *config = config_load(options->config, error);
	bool known = config && config_event(config, item.name, &sampling->event, error) &&
		     event_apply_group_modifiers(&sampling->event, item.group_modifiers, error);

	config_free(config);
	text_copy(sampling->name, sizeof(sampling->name), item.name);
	return known;
}

/* Sets the request's event: the one that was named, or else the best that works here. */
static bool choose_event(struct profile_options *options, struct error *error)
{
	struct sampler_request *sampling = &options->request.sampling;
	struct core_pmus cores;

	if (options->event && !take_named_event(options, error))
		return false;
	core_pmus_read(&cores, kernel_root());
	enum finding cycles = probe_named("cycles", &cores).finding;

	sampling->ipc = options->format <= PROFILE_JSON && cycles == FOUND_OK &&
			probe_named("instructions", &cores).finding == FOUND_OK;
	if (options->event) {
		struct event counted = sampling->event;

		counted.attr.precise_ip = 0; /* x86 grants it only to samples */
		/* A counter that opens and counts nothing would give an empty profile, as if all
		 * were well. */
		options->is_faulty =
			counted.class == EVENT_CORE &&
			finding_is_faulty(probe_can_force(&counted)
						  ? probe_event(&counted, &cores).finding
						  : cycles);
		return true;
	}
	options->request.or_clock = cycles == FOUND_OK;
	text_copy(sampling->name, sizeof(sampling->name),
		  cycles == FOUND_OK ? "cycles" : "cpu-clock");
	return event_parse(&sampling->event, sampling->name, error);
}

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

	if (!parse_options(&run.options, argc, argv, &error) ||
	    (!run.options.help && !choose_event(&run.options, &error)))
		return report(&error, EXIT_USAGE);
	if (run.options.help)
		return print_text(usage);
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
