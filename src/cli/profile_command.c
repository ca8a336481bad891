/* ptop profile */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "cli/cli.h"
#include "config/values.h"
#include "counter/event_list.h"
#include "host/proc.h"
#include "output/perf_pipe.h"
#include "output/profile.h"
#include "profile/run.h"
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
	struct profile_run run;
	const char *event, *config, *output;
	enum profile_format format;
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
	options->run.duration_ns = (uint64_t)(seconds * (double)NS_PER_S);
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
		return take_id(&options->run.request.pid, "-p", error);
	case 't':
		return take_id(&options->run.request.tid, "-t", error);
	case 'F':
	case 'c':
		return take_rate(&options->run.request.sampling, option, error);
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
		return options->run.request.sampling.callers = true;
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
	options->run.command = optind < argc ? argv + optind : NULL;
	options->run.request.sampling.callers |= options->format == PROFILE_FOLDED;
	int targets =
		!!options->run.command + !!options->run.request.pid + !!options->run.request.tid;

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
	struct sampler_request *sampling = &options->run.request.sampling;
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

static bool find_target(struct sample_source_request *request, struct error *error)
{
	pid_t id = request->tid ? request->tid : request->pid;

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

static FILE *open_output(const struct profile_options *options, struct error *error)
{
	FILE *out = options->output ? fopen(options->output, "we")
				    : fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");

	if (!out)
		error_set(error, "cannot write to %s: %s",
			  options->output ? options->output : "standard output", strerror(errno));
	/* What a command prints would spoil a format that a program reads. */
	else if (!options->output && options->format != PROFILE_TABLE)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	return out;
}

struct perf_output {
	struct perf_pipe pipe;
	int write_error;
};

static void start_perf(void *context, const struct sample_source *source)
{
	struct perf_output *output = context;

	output->pipe.sampler = sample_source_sampler(source);
	perf_pipe_start(&output->pipe, sample_source_facts(source).event, kallsyms_text_start());
}

static void put_perf(const struct ring_record *record, void *context)
{
	struct perf_output *output = context;

	if (!ferror(output->pipe.out))
		perf_pipe_put(&output->pipe, record);
}

static bool end_perf_round(void *context)
{
	struct perf_output *output = context;

	if (!ferror(output->pipe.out))
		perf_pipe_end_round(&output->pipe);
	if (ferror(output->pipe.out) && !output->write_error)
		output->write_error = errno;
	return !output->write_error;
}

static void finish_perf(void *context, uint64_t lost)
{
	struct perf_output *output = context;

	perf_pipe_finish(&output->pipe, lost);
}

static void print(FILE *out, const struct profile *profile, const struct profile_options *options)
{
	enum profile_format format = options->format;

	if (format == PROFILE_TABLE)
		profile_print_table(out, profile);
	else if (format == PROFILE_JSON)
		profile_print_json(out, profile, options->run.request.sampling.callers);
	else if (format == PROFILE_FOLDED)
		profile_print_folded(out, profile);
	/* These two have no place for notes. */
	if (format == PROFILE_FOLDED || format == PROFILE_PERF)
		profile_print_notes(stderr, profile, "ptop: ");
}

static int profile_into(FILE *out, const struct profile_options *options)
{
	struct perf_output perf = { .pipe.out = out };
	const struct record_sink sink = { start_perf, put_perf, end_perf_round, finish_perf,
					  &perf };
	struct profile_run run = options->run;
	struct error error;

	run.is_last = true;
	run.by_process = options->format == PROFILE_FOLDED;
	run.sink = options->format == PROFILE_PERF ? &sink : NULL;
	struct profile_outcome outcome = profile_run(&run, &error);

	if (!outcome.profile)
		return report(&error, outcome.status);
	print(out, outcome.profile, options);
	profile_free(outcome.profile);
	errno = perf.write_error ? perf.write_error : errno;
	return finish_output(out, options->output ? options->output : "standard output",
			     outcome.status);
}

int run_profile(int argc, char **argv)
{
	struct profile_options options = { 0 };
	struct sample_source_request *request = &options.run.request;
	struct error error;

	if (!parse_options(&options, argc, argv, &error))
		return report(&error, EXIT_USAGE);
	if (options.help)
		return print_text(usage);
	if (options.event && !take_named_event(&options, &error))
		return report(&error, EXIT_USAGE);
	if (!profile_choose_event(request, options.format <= PROFILE_JSON, &error) ||
	    (!options.run.command && !find_target(request, &error)))
		return report(&error, EXIT_FAILURE);
	FILE *out = open_output(&options, &error);

	if (!out)
		return report(&error, EXIT_FAILURE);
	int status = profile_into(out, &options);

	fclose(out);
	return status;
}
