/* The command line of the monitor, and of the commands that share its options. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "cli/cli.h"
#include "config/values.h"
#include "host/users.h"
#include "util/text.h"

const char monitor_usage[] =
	"Usage: ptop [OPTION...] [-- COMMAND...]\n"
	"       ptop doctor   which counters work here, why not, and the fix\n"
	"       ptop stat     count a command, with perf stat's flags and output\n"
	"       ptop compare  say whether one command is faster than another, and why\n"
	"       ptop profile  the functions in which a process spends an event\n"
	"       ptop record   keep frames in a file, or without end in a folder\n"
	"       ptop replay   look at them later, or elsewhere\n"
	"       ptop serve    export counts to Prometheus\n"
	"       ptop list     events, metrics and screens\n"
	"       ptop tables   import perf's events and metrics for this CPU\n"
	"       ptop config   print or check the configuration\n"
	"\n"
	"Show IPC, branch misses and cache misses for every CPU and task.\n"
	"\n"
	"What to watch:\n"
	"  -p PID[,PID...]    only these processes\n"
	"  -u USER            only this user's\n"
	"  -- COMMAND...      start it, watch it and its descendants, and end with it\n"
	"  -H                 a row for each thread\n"
	"  --view tasks|cpus|cgroups|sockets   what a row is\n"
	"  --totals name|subtree|process  sums over the whole run, printed at its end\n"
	"  --engine auto|task|switch   how tasks are counted\n"
	"\n"
	"What to show:\n"
	"  --screen NAME      which columns (default: overview, or software with no PMU)\n"
	"  -e EVENTS          these events as columns; {a,b} is a group\n"
	"  -o COLUMN          sort by it; -COLUMN reverses the order\n"
	"  -d SECONDS         refresh interval (default 1, least 0.05)\n"
	"  -n N               stop after N frames\n"
	"  --config FILE      a file laid over the built-in configuration\n"
	"\n"
	"Printed frames:\n"
	"  -b                 print frames; implied when standard output is no terminal\n"
	"  --format table|csv|json\n"
	"  --output FILE      print them there\n"
	"  --idle             also print rows that did not run\n"
	"\n"
	"  -h, --help         this text; in the screen, F1 explains keys and columns\n"
	"  -V, --version\n";

enum {
	OPTION_FORMAT = 256,
	OPTION_OUTPUT,
	OPTION_IDLE,
	OPTION_VIEW,
	OPTION_SCREEN,
	OPTION_CONFIG,
	OPTION_ENGINE,
	OPTION_TOTALS,
	OPTION_FORCE,
	OPTION_KEEP,
	OPTION_INFO,
	OPTION_FROM,
	OPTION_TO,
	OPTION_SPEED,
	OPTION_PEAKS,
	OPTION_SAVE,
	OPTION_NO_CMDLINES,
	OPTION_LISTEN,
	OPTION_NO_CGROUPS,
};

static const struct option long_options[] = {
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "output", required_argument, NULL, OPTION_OUTPUT },
	{ "idle", no_argument, NULL, OPTION_IDLE },
	{ "view", required_argument, NULL, OPTION_VIEW },
	{ "screen", required_argument, NULL, OPTION_SCREEN },
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "engine", required_argument, NULL, OPTION_ENGINE },
	{ "totals", required_argument, NULL, OPTION_TOTALS },
	{ "force", no_argument, NULL, OPTION_FORCE },
	{ "keep", required_argument, NULL, OPTION_KEEP },
	{ "info", no_argument, NULL, OPTION_INFO },
	{ "from", required_argument, NULL, OPTION_FROM },
	{ "to", required_argument, NULL, OPTION_TO },
	{ "t", required_argument, NULL, OPTION_TOTALS }, /* Its meaning from before --to. */
	{ "speed", required_argument, NULL, OPTION_SPEED },
	{ "peaks", no_argument, NULL, OPTION_PEAKS },
	{ "save", required_argument, NULL, OPTION_SAVE },
	{ "no-cmdlines", no_argument, NULL, OPTION_NO_CMDLINES },
	{ "listen", required_argument, NULL, OPTION_LISTEN },
	{ "no-cgroups", no_argument, NULL, OPTION_NO_CGROUPS },
	/* These were short for it before --no-cmdlines came, and still are. */
	{ "no-c", no_argument, NULL, OPTION_NO_CGROUPS },
	{ "no-", no_argument, NULL, OPTION_NO_CGROUPS },
	{ "no", no_argument, NULL, OPTION_NO_CGROUPS },
	{ "n", no_argument, NULL, OPTION_NO_CGROUPS },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

static const char *const command_names[] = { "ptop", "ptop record", "ptop replay", "ptop serve" };

static bool applies(int option, enum command kind)
{
	switch (option) {
	case OPTION_FORCE:
	case OPTION_KEEP:
		return kind == COMMAND_RECORD || kind == COMMAND_REPLAY;
	case OPTION_PEAKS:
	case OPTION_SAVE:
	case OPTION_NO_CMDLINES:
	case OPTION_INFO:
	case OPTION_FROM:
	case OPTION_SPEED:
		return kind == COMMAND_REPLAY;
	case OPTION_LISTEN:
	case OPTION_NO_CGROUPS:
		return kind == COMMAND_SERVE;
	case 'd':
	case 'e':
	case OPTION_ENGINE:
		return kind != COMMAND_REPLAY;
	case OPTION_SCREEN:
	case OPTION_CONFIG:
	case 'p':
	case 'u':
	case 'h':
	case 'V':
	case '?':
		return true;
	default:
		return kind != COMMAND_SERVE;
	}
}

static bool refuse(int option, enum command kind, struct error *error)
{
	char name[16] = { (char)option };

	for (const struct option *known = long_options; known->name; known++) {
		if (known->val == option) {
			snprintf(name, sizeof(name), "-%s", known->name);
			break;
		}
	}
	return fail(error, "-%s is not an option of `%s` (see `%s --help`)", name,
		    command_names[kind], command_names[kind]);
}

static bool parse_pids(struct options *options, const char *list, struct error *error)
{
	char *copy = xstrdup(list);
	size_t before = options->targets.pids.len;
	bool valid = true;

	for (char *rest = copy; valid && rest;) {
		const char *item = strsep(&rest, ", \n");
		long pid;

		valid = !*item || text_to_long(item, 1, INT_MAX, &pid);
		if (valid && *item)
			*vec_push(&options->targets.pids) = (pid_t)pid;
	}
	free(copy);
	return (valid && options->targets.pids.len > before) ||
	       fail(error, "-p takes process ids, such as 12,345, not \"%.60s\"", list);
}

static bool parse_sort(struct view_options *view, const char *column, struct error *error)
{
	view->reversed = *column == '-';
	column += *column == '-' || *column == '+';
	text_copy(view->sort, sizeof(view->sort), text_iequal(column, "%cpu") ? "cpu" : column);
	return *column || fail(error, "-o needs the name of a column, such as cpu");
}

static void add_events(struct options *options, const char *events)
{
	char *earlier = options->events;

	options->events = earlier ? xasprintf("%s,%s", earlier, events) : xstrdup(events);
	free(earlier);
}

static bool parse_choice(struct options *options, int option, struct error *error)
{
	static const char *const formats[] = { "table", "csv", "json", NULL };
	static const char *const engines[] = { "auto", "task", "switch", NULL };
	static const char *const totals[] = { "name", "subtree", "process", NULL };
	int choice;

	if (option == OPTION_FORMAT) {
		choice = suggest_choice(optarg, formats, "format", error);
		options->format = (enum frame_format)choice;
		options->batch = true;
	} else if (option == OPTION_VIEW) {
		choice = suggest_choice(optarg, view_names, "view", error);
		options->view.scope = choice == 1 || choice == 3 ? SCOPE_CPU : SCOPE_TASK;
		options->view.cgroups = choice == 2;
		options->view.sockets = choice == 3;
		options->view_chosen = true;
	} else if (option == OPTION_ENGINE) {
		choice = suggest_choice(optarg, engines, "engine", error);
		options->engine = (enum engine_kind)choice;
	} else {
		choice = suggest_choice(optarg, totals, "kind of totals", error);
		options->view.totals = (enum totals_kind)(TOTALS_BY_NAME + choice);
	}
	return choice >= 0;
}

static bool parse_value(struct options *options, int option, struct error *error)
{
	switch (option) {
	case 'd':
		return parse_delay(optarg, &options->delay, error) || fail_within(error, "-d: ");
	case 'n':
		return text_to_long(optarg, 1, LONG_MAX, &options->frames) ||
		       fail(error, "-n takes a number of frames from 1 up, not \"%.40s\"", optarg);
	case 'p':
		return parse_pids(options, optarg, error);
	case 'u':
		options->view.one_user = true;
		options->user = optarg;
		/* A recording has its own users. */
		return user_find(optarg, &options->view.user) || options->kind == COMMAND_REPLAY ||
		       fail(error, "-u: there is no user \"%.60s\" (give a name or a number)",
			    optarg);
	case 'o':
		options->sort_chosen = true;
		return parse_sort(&options->view, optarg, error);
	case 'e':
		add_events(options, optarg);
		return true;
	case OPTION_FORMAT:
	case OPTION_VIEW:
	case OPTION_ENGINE:
	case OPTION_TOTALS:
		return parse_choice(options, option, error);
	case OPTION_OUTPUT:
		options->output = optarg;
		options->batch = true;
		return true;
	case OPTION_SCREEN:
		options->screen = optarg;
		return true;
	case OPTION_CONFIG:
		options->config = optarg;
		return true;
	case OPTION_SAVE:
		options->save = optarg;
		return true;
	case OPTION_FROM:
		options->from = optarg;
		return true;
	case OPTION_TO:
		/* It has always been short for --totals, and none of those words is a time. */
		if (options->kind != COMMAND_REPLAY || text_iequal(optarg, "name") ||
		    text_iequal(optarg, "subtree"))
			return parse_choice(options, OPTION_TOTALS, error);
		options->to = optarg;
		return true;
	case OPTION_SPEED:
		return (text_to_double(optarg, &options->speed) && options->speed >= SLOWEST_PLAY &&
			options->speed <= FASTEST_PLAY) ||
		       fail(error, "--speed takes a number from %g to %g, not \"%.40s\"",
			    SLOWEST_PLAY, FASTEST_PLAY, optarg);
	case OPTION_KEEP:
		return keep_parse(&options->keep, optarg, error);
	case OPTION_LISTEN:
		options->listen = optarg;
		return true;
	default:
		options->force |= option == OPTION_FORCE;
		options->no_cgroups |= option == OPTION_NO_CGROUPS;
		options->peaks |= option == OPTION_PEAKS;
		options->no_cmdlines |= option == OPTION_NO_CMDLINES;
		options->info |= option == OPTION_INFO;
		options->batch |= option == 'b';
		options->view.threads |= option == 'H';
		options->idle |= option == OPTION_IDLE;
		options->help |= option == 'h';
		options->version |= option == 'V';
		return option != '?';
	}
}

static bool takes_file(const struct options *options)
{
	return !options->file &&
	       (options->kind == COMMAND_RECORD || options->kind == COMMAND_REPLAY);
}

static bool check_replay(const struct options *options, struct error *error)
{
	if ((options->force || options->no_cmdlines) && !options->save)
		return fail(error, "%s is for the file that --save writes (add --save FILE)",
			    options->force ? "--force" : "--no-cmdlines");
	if (options->info + options->peaks + (options->save != NULL) > 1)
		return fail(error, "--info, --peaks and --save cannot be combined (choose one)");
	if (options->save && (options->output || options->screen || options->config))
		return fail(error, "--save keeps the recorded counts and columns (give --output, "
				   "--screen or --config when you replay the new file)");
	if (options->peaks && (options->view.totals || options->view.cgroups))
		return fail(error, "--peaks is of all processes together (leave out %s)",
			    options->view.totals ? "--totals" : "--view");
	return true;
}

static bool check_combination(const struct options *options, bool after_dashes, struct error *error)
{
	const char *name = command_names[options->kind];

	if (options->command && (options->kind == COMMAND_REPLAY || options->kind == COMMAND_SERVE))
		return fail(error, "unexpected \"%.60s\" (see `%s --help`)", options->command[0],
			    name);
	if (takes_file(options) && !options->help && !options->version)
		return fail(error, "`%s` needs the name of a file, or - for standard %s", name,
			    options->kind == COMMAND_RECORD ? "output" : "input");
	if (options->command && !after_dashes)
		return fail(error, "unexpected \"%.60s\" (to watch a program, put -- before it)",
			    options->command[0]);
	if (after_dashes && !options->command)
		return fail(error, "a command must follow --");
	if (options->command && options->targets.pids.len)
		return fail(error, "-p and a command cannot be combined (choose one)");
	if (options->view.totals &&
	    (options->view.cgroups || options->view.scope == SCOPE_CPU || options->view.one_user))
		return fail(error, "--totals sums all watched processes (leave out --view and -u)");
	if (options->events && options->screen)
		return fail(error, "-e and --screen both choose the columns (choose one)");
	if (options->kind == COMMAND_REPLAY && !check_replay(options, error))
		return false;
	return true;
}

static bool parse(struct options *options, int argc, char **argv, struct error *error)
{
	for (;;) {
		int before = optind;
		int option = next_option(argc, argv, "bd:e:Hhn:o:p:u:V", long_options, error);

		if (option == -1 && optind == before && optind < argc && takes_file(options)) {
			options->file = argv[optind++];
		} else if (option == -1) {
			options->command = optind < argc ? argv + optind : NULL;
			return check_combination(options, optind > before, error);
		} else if (!applies(option, options->kind)) {
			return refuse(option, options->kind, error);
		} else if (!parse_value(options, option, error)) {
			return false;
		}
	}
}

int options_run(enum command kind, const char *usage, int (*run)(struct options *options), int argc,
		char **argv)
{
	struct options options = { .kind = kind, .speed = 1 };
	struct error error;
	int status;

	if (!parse(&options, argc, argv, &error))
		status = report(&error, EXIT_USAGE);
	else if (options.help || options.version)
		status = print_text(options.help ? usage : "ptop " PTOP_VERSION "\n");
	else
		status = run(&options);
	vec_free(&options.targets.pids);
	free(options.events);
	return status;
}

int open_keyboard(void)
{
	if (!isatty(STDOUT_FILENO))
		return -1;
	return isatty(STDIN_FILENO) ? STDIN_FILENO : open("/dev/tty", O_RDONLY | O_CLOEXEC);
}
