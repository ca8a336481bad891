/* ptop profile */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "cli/cli.h"
#include "config/values.h"
#include "counter/event_list.h"
#include "host/proc.h"
#include "host/users.h"
#include "output/perf_pipe.h"
#include "output/profile.h"
#include "output/result_file.h"
#include "profile/run.h"
#include "profile/symbol_lists.h"
#include "profile/target.h"
#include "util/text.h"

#define LONGEST_DURATION 1e9

static const char usage[] =
	"Usage: ptop profile [OPTION...] TARGET\n"
	"\n"
	"Show the functions in which an event happens, or in which threads wait.\n"
	"\n"
	"What to sample:\n"
	"  -- COMMAND...      start it, and end with it\n"
	"  -p PID[,PID...]    these processes, and the threads and children that they start\n"
	"  --descendants      with -p: also the descendants that exist already\n"
	"  -t TID             only this thread\n"
	"  -u USER            this user's processes\n"
	"  --cgroup PATH      this cgroup, and those below it\n"
	"  -C CPU             whatever runs on this CPU\n"
	"  -a                 the whole machine\n"
	"  --duration S       stop after S seconds; Ctrl-C also stops\n"
	"\n"
	"How:\n"
	"  -e EVENT           default: cycles, or cpu-clock with no PMU\n"
	"  -F HZ              samples a second (default 4000, or 1000 with unwinding)\n"
	"  -c N               or a sample after every N events\n"
	"  -g                 whole stacks: callers, and each function's total\n"
	"  --call-graph auto|fp|dwarf\n"
	"                     -g, by frame pointers (fp), unwinding tables (dwarf) or both\n"
	"  --off-cpu          where threads wait, weighed by the time waited; implies -g\n"
	"  --config FILE      a file with short names for events\n"
	"\n"
	"Output:\n"
	"  --by function|line|object|process\n"
	"                     what a row is\n"
	"  --sort self|total  the order of the rows; total implies -g\n"
	"  --top N            only N rows, or with 0 all (default: a screenful on a terminal)\n"
	"  --format table|json|svg|pprof|folded|perf\n"
	"                     svg is a flame graph; the last three are for other tools\n"
	"  --output FILE      in place of standard output\n"
	"\n"
	"  -h, --help\n";

/* Those up to PROFILE_JSON have rows. */
enum profile_format {
	PROFILE_TABLE,
	PROFILE_JSON,
	PROFILE_SVG,
	PROFILE_PPROF,
	PROFILE_FOLDED,
	PROFILE_PERF,
};

static const char *const formats[] = { "table", "json", "svg", "pprof", "folded", "perf", NULL };

struct profile_options {
	bool help;
	/* Parsing leaves out its event, and the process of a thread or command. */
	struct profile_run run;
	struct profile_layout layout;
	int wide_targets;       /* how many of -u, --cgroup, -C and -a were given */
	const char *row_option; /* one that only a format with rows has */
	bool has_top;
	const char *event, *config, *output;
	enum profile_format format;
};

enum {
	OPTION_DURATION = 256,
	OPTION_FORMAT,
	OPTION_CONFIG,
	OPTION_DESCENDANTS,
	OPTION_CGROUP,
	OPTION_CALL_GRAPH,
	OPTION_OFF_CPU,
	OPTION_BY,
	OPTION_SORT,
	OPTION_TOP,
};

static const struct option long_options[] = {
	{ "pid", required_argument, NULL, 'p' },
	{ "descendants", no_argument, NULL, OPTION_DESCENDANTS },
	{ "tid", required_argument, NULL, 't' },
	{ "user", required_argument, NULL, 'u' },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "cpu", required_argument, NULL, 'C' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "count", required_argument, NULL, 'c' },
	{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
	{ "off-cpu", no_argument, NULL, OPTION_OFF_CPU },
	{ "duration", required_argument, NULL, OPTION_DURATION },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "sort", required_argument, NULL, OPTION_SORT },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "output", required_argument, NULL, 'o' },
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "help", no_argument, NULL, 'h' },
	/* Abbreviations that newer options would make ambiguous. */
	{ "d", required_argument, NULL, OPTION_DURATION },
	{ "o", required_argument, NULL, 'o' },
	{ "t", required_argument, NULL, 't' },
	{ 0 },
};

static bool take_thread(pid_t *tid, struct error *error)
{
	long number;

	if (*tid || strchr(optarg, ','))
		return fail(error, "-t takes one id (run ptop profile for each, or use -p)");
	if (!parse_whole(optarg, 1, INT_MAX, &number, error))
		return fail_within(error, "-t: ");
	*tid = (pid_t)number;
	return true;
}

static bool take_pid(struct sample_source_request *request, const char *text, struct error *error)
{
	long number;

	if (!parse_whole(text, 1, INT_MAX, &number, error))
		return fail_within(error, "-p: ");
	if (request->other_pid_count == MOST_OTHER_PIDS)
		return fail(error, "-p takes at most %d ids (use --descendants, -u or --cgroup)",
			    MOST_OTHER_PIDS + 1);
	*(request->pid ? &request->other_pids[request->other_pid_count++] : &request->pid) =
		(pid_t)number;
	return true;
}

static bool take_pids(struct sample_source_request *request, struct error *error)
{
	char *copy = xstrdup(optarg), *rest = copy;
	bool sound = true;

	while (sound && rest)
		sound = take_pid(request, strsep(&rest, ","), error);
	free(copy);
	return sound;
}

static bool take_wide_target(struct sample_source_request *request, int option, struct error *error)
{
	long cpu;

	switch (option) {
	case 'u':
		request->target = SAMPLE_USER;
		return user_find(optarg, &request->uid) ||
		       fail(error, "-u: there is no user \"%.60s\" (give a name or a number)",
			    optarg);
	case OPTION_CGROUP:
		request->target = SAMPLE_CGROUP;
		text_copy(request->cgroup, sizeof(request->cgroup), optarg);
		return (*optarg && strlen(optarg) < sizeof(request->cgroup) - 1) ||
		       fail(error,
			    "--cgroup: \"%.60s\" is no path (give one as /proc/PID/cgroup has it)",
			    optarg);
	case 'C':
		if (!parse_whole(optarg, 0, INT_MAX, &cpu, error))
			return fail_within(error, "-C: ");
		request->target = SAMPLE_CPU;
		request->cpu = (int)cpu;
		return true;
	default:
		request->target = SAMPLE_MACHINE;
		return true;
	}
}

static bool take_row_option(struct profile_options *options, int option, struct error *error)
{
	static const char *const orders[] = { "self", "total", NULL };
	struct profile_layout *layout = &options->layout;
	long number;

	if (option == OPTION_TOP) {
		options->row_option = "--top";
		if (!parse_whole(optarg, 0, INT_MAX, &number, error))
			return fail_within(error, "--top: ");
		layout->top = (size_t)number;
		return options->has_top = true;
	}
	options->row_option = option == OPTION_BY ? "--by" : "--sort";
	int choice = option == OPTION_BY
			     ? suggest_choice(optarg, profile_by_names, "kind of row", error)
			     : suggest_choice(optarg, orders, "order", error);

	if (option == OPTION_BY)
		layout->by = (enum profile_by)choice;
	else
		layout->by_total = choice == 1;
	return choice >= 0;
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
	static const char *const call_graphs[] = { "auto", "fp", "dwarf", NULL };
	struct sample_source_request *request = &options->run.request;
	int choice;

	switch (option) {
	case 'p':
		return take_pids(request, error);
	case OPTION_DESCENDANTS:
		return request->descendants = true;
	case 't':
		return take_thread(&request->tid, error);
	case 'u':
	case OPTION_CGROUP:
	case 'C':
	case 'a':
		options->wide_targets++;
		return take_wide_target(request, option, error);
	case OPTION_BY:
	case OPTION_SORT:
	case OPTION_TOP:
		return take_row_option(options, option, error);
	case OPTION_OFF_CPU:
		return request->off_cpu = true;
	case OPTION_CALL_GRAPH:
		choice = suggest_choice(optarg, call_graphs, "kind of call graph", error);
		request->sampling.callers = true;
		request->sampling.call_graph = (enum call_graph)choice;
		return choice >= 0;
	case 'F':
	case 'c':
		return take_rate(&request->sampling, option, error);
	case OPTION_DURATION:
		return take_duration(options, error);
	case OPTION_FORMAT:
		choice = suggest_choice(optarg, formats, "format", error);
		options->format = (enum profile_format)choice;
		return choice >= 0;
	case 'e':
		if (options->event)
			return refuse_more_events(error);
		options->event = optarg;
		return true;
	case 'g':
		return request->sampling.callers = true;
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

static bool check_target(const struct profile_options *options, struct error *error)
{
	const struct sample_source_request *request = &options->run.request;
	/* Beside one of the wide targets, a command only says for how long. */
	int targets = options->wide_targets + !!request->pid + !!request->tid +
		      (options->run.command && !options->wide_targets);

	if (targets != 1)
		return fail(error,
			    "%s: give one of -- COMMAND, -p PID, -t TID, -u USER, --cgroup PATH, "
			    "-C CPU and -a%s",
			    targets ? "too much to profile" : "nothing to profile",
			    targets ? " (--duration S sets a time)" : "");
	return !request->descendants || request->pid ||
	       fail(error, "--descendants goes with -p (a command's are always followed)");
}

static bool check_output(const struct profile_options *options, struct error *error)
{
	const struct sample_source_request *request = &options->run.request;
	enum profile_format format = options->format;

	if (request->off_cpu &&
	    (options->event || request->sampling.frequency || request->sampling.period))
		return fail(error, "--off-cpu takes every wait (leave out -e, -F and -c)");
	if (request->off_cpu && format == PROFILE_PERF)
		return fail(error, "perf's format has no lengths of waits (use pprof or folded)");
	if (options->row_option && format > PROFILE_JSON)
		return fail(error, "%s is for rows, and %s has whole stacks (use table or json)",
			    options->row_option, formats[format]);
	if (options->output || !isatty(STDOUT_FILENO))
		return true;
	if (format == PROFILE_PERF)
		return fail(error, "perf's format is not for a terminal (use --output FILE, or "
				   "pipe it to `perf report -i -`)");
	return (format != PROFILE_SVG && format != PROFILE_PPROF) ||
	       fail(error, "the %s format is not for a terminal (use --output FILE)",
		    formats[format]);
}

static bool parse_options(struct profile_options *options, int argc, char **argv,
			  struct error *error)
{
	struct profile_run *run = &options->run;

	for (int option;
	     (option = next_option(argc, argv, "p:t:u:C:ae:F:c:go:h", long_options, error)) != -1;)
		if (!take_option(options, option, error))
			return false;
	bool has_stacks = options->format > PROFILE_JSON && options->format != PROFILE_PERF;

	run->command = optind < argc ? argv + optind : NULL;
	run->request.sampling.callers |=
		has_stacks || run->request.off_cpu || options->layout.by_total;
	run->by_process = has_stacks || options->layout.by == BY_PROCESS;
	run->lines = options->layout.by == BY_LINE   ? LINES_NEEDED
		     : run->request.sampling.callers ? LINES_WANTED
						     : LINES_UNUSED;
	options->layout.with_callers = run->request.sampling.callers;
	return options->help || (check_target(options, error) && check_output(options, error));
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

static bool check_process(pid_t id, struct error *error)
{
	pid_t pid = proc_process_of(id);

	if (!pid)
		return fail(error, "there is no process %d, or it is hidden from this user", id);
	return pid == id ||
	       fail(error, "%d is a thread of process %d (use -p %d, or -t %d)", id, pid, pid, id);
}

static bool find_target(struct profile_run *run, struct error *error)
{
	struct sample_source_request *request = &run->request;

	if (run->command && request->target == SAMPLE_TASKS)
		return true;
	if (!proc_matches_namespace())
		return fail(error, "/proc belongs to another PID namespace (mount this one's)");
	if (request->tid) {
		request->pid = proc_process_of(request->tid);
		return request->pid ||
		       fail(error, "there is no thread %d, or it is hidden from this user",
			    request->tid);
	}
	for (size_t i = 0; i < request->other_pid_count; i++)
		if (!check_process(request->other_pids[i], error))
			return false;
	return !request->pid || check_process(request->pid, error);
}

static FILE *open_output(const struct profile_options *options, struct error *error)
{
	FILE *out = options->output ? result_file_open(options->output)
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
	bool replaces_file;
	int write_error;
};

static void start_perf(void *context, const struct sample_source *source)
{
	struct perf_output *output = context;

	if (output->replaces_file && !result_file_empty(output->pipe.out))
		output->write_error = errno;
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

static void print_svg(FILE *out, const struct profile *profile, const struct profile_run *run)
{
	char title[256];

	/* A command's arguments may be secret, and a flame graph is for sharing. */
	if (run->command && run->request.target == SAMPLE_TASKS)
		text_copy(title, sizeof(title), basename(run->command[0]));
	else
		target_name(&run->request, title, sizeof(title));
	profile_print_svg(out, profile, title);
}

static void print(FILE *out, const struct profile *profile, const struct profile_options *options)
{
	enum profile_format format = options->format;
	struct profile_layout layout = options->layout;

	if (!options->has_top && !options->output && output_height() != INT_MAX) {
		layout.width = output_width() != INT_MAX ? output_width() : 0;
		layout.height = output_height();
	}
	if (format == PROFILE_TABLE)
		profile_print_table(out, profile, &layout);
	else if (format == PROFILE_JSON)
		profile_print_json(out, profile, &layout);
	else if (format == PROFILE_SVG)
		print_svg(out, profile, &options->run);
	else if (format == PROFILE_PPROF)
		profile_print_pprof(out, profile);
	else if (format == PROFILE_FOLDED)
		profile_print_folded(out, profile);
	/* Whoever writes a file for another tool should see the notes now. */
	if (format > PROFILE_JSON)
		profile_print_notes(stderr, profile, "ptop: ");
}

static int profile_into(FILE *out, const struct profile_options *options)
{
	struct perf_output perf = { .pipe.out = out, .replaces_file = options->output };
	const struct record_sink sink = { start_perf, put_perf, end_perf_round, finish_perf,
					  &perf };
	struct profile_run run = options->run;
	struct error error;

	run.is_last = true;
	run.sink = options->format == PROFILE_PERF ? &sink : NULL;
	struct profile_outcome outcome = profile_run(&run, &error);

	if (!outcome.profile)
		return report(&error, outcome.status);
	if (options->output && !run.sink && !result_file_empty(out)) {
		error_set(&error, "cannot write to %s: %s", options->output, strerror(errno));
		profile_free(outcome.profile);
		return report(&error, EXIT_FAILURE);
	}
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
	if (!profile_choose_event(request, options.format <= PROFILE_SVG, &error) ||
	    !find_target(&options.run, &error))
		return report(&error, EXIT_FAILURE);
	FILE *out = open_output(&options, &error);

	if (!out)
		return report(&error, EXIT_FAILURE);
	int status = profile_into(out, &options);

	fclose(out);
	return status;
}
