#include "cli/profile_options.h"

#include <limits.h>
#include <unistd.h>

#include "cli/cli.h"
#include "config/values.h"
#include "counter/event_list.h"
#include "counter/kernel.h"
#include "counter/probe.h"
#include "util/text.h"

#define LONGEST_DURATION 1e9

const char profile_usage[] =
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

bool profile_options_parse(struct profile_options *options, int argc, char **argv,
			   struct error *error)
{
	*options = (struct profile_options){ 0 };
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

/* A counter that opens and counts nothing would give an empty profile, as if all were well. */
static bool is_faulty(enum finding finding)
{
	return finding == FOUND_READS_ZERO || finding == FOUND_IMPLAUSIBLE;
}

bool profile_options_choose_event(struct profile_options *options, struct error *error)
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
		options->is_faulty =
			counted.class == EVENT_CORE &&
			is_faulty(probe_can_force(&counted) ? probe_event(&counted, &cores).finding
							    : cycles);
		return true;
	}
	options->request.or_clock = cycles == FOUND_OK;
	text_copy(sampling->name, sizeof(sampling->name),
		  cycles == FOUND_OK ? "cycles" : "cpu-clock");
	return event_parse(&sampling->event, sampling->name, error);
}
