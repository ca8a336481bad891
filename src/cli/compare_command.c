/* The command line of `ptop compare`. */
#include <limits.h>
#include <math.h>

#include "cli/cli.h"
#include "compare/compare.h"
#include "util/clock.h"
#include "util/suggest.h"
#include "util/text.h"

#define DEFAULT_SECONDS 10
#define MOST_SECONDS 1e6
#define MOST_PERCENT 1e6
#define AUTOMATIC_SEEDS 100000

static const char usage[] =
	"Usage: ptop compare [OPTION...] 'COMMAND' 'COMMAND'...\n"
	"\n"
	"Run the commands in rounds, in random order, and say how each differs from the first,\n"
	"and why. Each is split into words, and runs with no shell.\n"
	"\n"
	"Runs\n"
	"      --rounds N            measure this many rounds\n"
	"      --duration SECONDS    or as many as fit in this time, and at least 5 (10)\n"
	"      --warmup N            rounds that are not measured, first\n"
	"      --prepare COMMAND     run this before each run\n"
	"      --shell               run the commands with /bin/sh\n"
	"      --seed N              repeat the order of an earlier comparison\n"
	"Measures\n"
	"  -e, --event LIST          what to count beside wall_time, cpu_time, run_delay and max_rss\n"
	"      --config FILE         a further configuration file, for its names of events\n"
	"      --metric NAME         the measure that decides (wall_time)\n"
	"      --margin PERCENT      what counts as the same (1)\n"
	"      --fail-above PERCENT  exit with 3 if a command is surely worse by more\n"
	"      --functions           also find the functions that changed, from further runs\n"
	"Output\n"
	"      --format table|json|markdown\n"
	"      --output FILE         write there\n";

enum {
	OPTION_CONFIG = UCHAR_MAX + 1,
	OPTION_DURATION,
	OPTION_FAIL_ABOVE,
	OPTION_FORMAT,
	OPTION_FUNCTIONS,
	OPTION_MARGIN,
	OPTION_METRIC,
	OPTION_OUTPUT,
	OPTION_PREPARE,
	OPTION_ROUNDS,
	OPTION_SEED,
	OPTION_SHELL,
	OPTION_WARMUP,
};

static const struct option long_options[] = {
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "duration", required_argument, NULL, OPTION_DURATION },
	{ "event", required_argument, NULL, 'e' },
	{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "functions", no_argument, NULL, OPTION_FUNCTIONS },
	{ "help", no_argument, NULL, 'h' },
	{ "margin", required_argument, NULL, OPTION_MARGIN },
	{ "metric", required_argument, NULL, OPTION_METRIC },
	{ "output", required_argument, NULL, OPTION_OUTPUT },
	{ "prepare", required_argument, NULL, OPTION_PREPARE },
	{ "rounds", required_argument, NULL, OPTION_ROUNDS },
	{ "seed", required_argument, NULL, OPTION_SEED },
	{ "shell", no_argument, NULL, OPTION_SHELL },
	{ "warmup", required_argument, NULL, OPTION_WARMUP },
	{ 0 },
};

static bool take_whole(const char *flag, long least, long most, long *number, struct error *error)
{
	return text_to_long(optarg, least, most, number) ||
	       fail(error, "%s needs a whole number from %ld to %ld, not \"%s\"", flag, least, most,
		    optarg);
}

static bool take_percent(const char *flag, double *fraction, struct error *error)
{
	char *end;
	double percent = strtod(optarg, &end);

	*fraction = percent / 100;
	return (end > optarg && !end[*end == '%'] && percent >= 0 && percent <= MOST_PERCENT) ||
	       fail(error, "%s needs a percentage of 0 or more, such as 2.5, not \"%s\"", flag,
		    optarg);
}

static bool take_duration(uint64_t *ns, struct error *error)
{
	double seconds;

	if (!text_to_double(optarg, &seconds) || !(seconds >= 1e-3 && seconds <= MOST_SECONDS))
		return fail(error, "--duration needs seconds from 0.001 to %.0f, not \"%s\"",
			    MOST_SECONDS, optarg);
	*ns = (uint64_t)(seconds * (double)NS_PER_S);
	return true;
}

static bool take_format(enum compare_format *format, struct error *error)
{
	static const char *const names[] = { [COMPARE_TABLE] = "table",
					     [COMPARE_JSON] = "json",
					     [COMPARE_MARKDOWN] = "markdown",
					     NULL };
	int choice = suggest_choice(optarg, names, "format", error);

	*format = (enum compare_format)choice;
	return choice >= 0;
}

static bool take_option(struct compare_options *options, int option, struct error *error)
{
	switch (option) {
	case OPTION_ROUNDS:
		return take_whole("--rounds", 1, MOST_ROUNDS, &options->rounds, error);
	case OPTION_WARMUP:
		return take_whole("--warmup", 0, MOST_ROUNDS, &options->warmup, error);
	case OPTION_SEED:
		return take_whole("--seed", 0, INT_MAX, &options->seed, error);
	case OPTION_DURATION:
		return take_duration(&options->duration_ns, error);
	case OPTION_MARGIN:
		return take_percent("--margin", &options->margin, error);
	case OPTION_FAIL_ABOVE:
		return take_percent("--fail-above", &options->fail_above, error);
	case OPTION_FORMAT:
		return take_format(&options->format, error);
	case 'e':
		*vec_push(&options->stat.choices) = (struct stat_choice){ .list = optarg };
		options->events_chosen = true;
		break;
	case OPTION_CONFIG:
		options->stat.config_path = optarg;
		break;
	case OPTION_METRIC:
		options->metric = optarg;
		break;
	case OPTION_OUTPUT:
		options->output = strcmp(optarg, "-") ? optarg : NULL;
		break;
	case OPTION_PREPARE:
		if (options->prepare)
			return fail(error, "give one --prepare; it runs before every command");
		options->prepare = optarg;
		break;
	default:
		options->shell |= option == OPTION_SHELL;
		options->functions |= option == OPTION_FUNCTIONS;
		options->help |= option == 'h';
	}
	return option != '?';
}

static bool check_options(struct compare_options *options, struct error *error)
{
	if (options->command_count < 2 || options->command_count > MOST_COMMANDS)
		return fail(error,
			    "compare needs from 2 to %d commands, each in quotes, as in: ptop "
			    "compare './old input' './new input'",
			    MOST_COMMANDS);
	if (options->rounds && options->duration_ns)
		return fail(error, "--rounds and --duration cannot be combined (choose one)");
	if (options->rounds == 1 && !isnan(options->fail_above))
		return fail(error, "--fail-above needs an interval, so at least 2 rounds");
	if (!options->duration_ns)
		options->duration_ns = DEFAULT_SECONDS * NS_PER_S;
	return true;
}

/* Options may also follow the commands. `options->commands` has room for every argument. */
static bool parse_options(struct compare_options *options, int argc, char **argv,
			  struct error *error)
{
	for (bool only_commands = false; optind < argc;) {
		if (only_commands || argv[optind][0] != '-' || !argv[optind][1]) {
			options->commands[options->command_count++] = argv[optind++];
		} else if (!strcmp(argv[optind], "--")) {
			only_commands = true;
			optind++;
		} else if (!take_option(options,
					next_option(argc, argv, "e:h", long_options, error),
					error)) {
			return false;
		}
	}
	return options->help || check_options(options, error);
}

int run_compare(int argc, char **argv)
{
	struct compare_options options = {
		.commands = xcalloc((size_t)argc, sizeof(char *)),
		.warmup = AUTOMATIC_WARMUP,
		.seed = (long)(now_ns() / 1000 % AUTOMATIC_SEEDS),
		.stat.repeats = 1,
		.metric = "wall_time",
		.margin = 0.01,
		.fail_above = (double)NAN,
	};
	struct error error;
	int status;

	if (!parse_options(&options, argc, argv, &error))
		status = report(&error, EXIT_USAGE);
	else
		status = options.help ? print_text(usage) : compare_run(&options);
	vec_free(&options.stat.choices);
	free(options.commands);
	return status;
}
