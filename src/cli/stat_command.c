/* The command line of `ptop stat`, which is `perf stat`'s. */
#include <limits.h>

#include "cli/cli.h"
#include "stat/run.h"
#include "util/clock.h"
#include "util/cpuset.h"
#include "util/text.h"

static const char usage[] =
	"Usage: ptop stat [OPTION...] [--] [COMMAND...]\n"
	"\n"
	"Count events, with the flags and the output of `perf stat`. Beside another target,\n"
	"COMMAND only sets how long to count. With neither, all CPUs are counted until Ctrl-C.\n"
	"\n"
	"What to count\n"
	"  -e, --event LIST          events; {a,b} is a group\n"
	"  -d, --detailed            add cache events; up to three times\n"
	"  -M, --metrics LIST        metrics of ptop's configuration\n"
	"      --config FILE         a further configuration file\n"
	"Where\n"
	"  -p, --pid LIST            processes\n"
	"  -t, --tid LIST            threads\n"
	"  -a, --all-cpus            all CPUs\n"
	"  -C, --cpu LIST            CPUs, such as 0,2-3\n"
	"  -G, --cgroup LIST         with -a or -C: the cgroups of the events before it\n"
	"  -i, --no-inherit          leave out children and new threads\n"
	"When\n"
	"  -D, --delay MS            start counting after this long\n"
	"      --timeout MS          stop after this long\n"
	"  -I, --interval-print MS   print the changes this often\n"
	"      --interval-count N    stop after N intervals\n"
	"      --summary             print the totals after the intervals\n"
	"  -r, --repeat N            run N times, and print the mean and its spread; 0 for ever\n"
	"Lines\n"
	"  -A, --no-aggr             one for each CPU\n"
	"      --per-core, --per-socket, --per-thread\n"
	"Output, on standard error\n"
	"  -x, --field-separator S   CSV\n"
	"  -j, --json-output         a JSON object on each line\n"
	"  -o, --output FILE         write there; with --append, at its end\n"
	"      --log-fd N            write to this descriptor\n"
	"      --no-big-num          no thousands separators\n";

enum {
	OPTION_APPEND = UCHAR_MAX + 1,
	OPTION_CONFIG,
	OPTION_INTERVAL_COUNT,
	OPTION_LOG_FD,
	OPTION_NO_BIG_NUM,
	OPTION_PER_CORE,
	OPTION_PER_SOCKET,
	OPTION_PER_THREAD,
	OPTION_SUMMARY,
	OPTION_TIMEOUT,
};

static const struct option long_options[] = {
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "append", no_argument, NULL, OPTION_APPEND },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "cpu", required_argument, NULL, 'C' },
	{ "delay", required_argument, NULL, 'D' },
	{ "detailed", no_argument, NULL, 'd' },
	{ "event", required_argument, NULL, 'e' },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "help", no_argument, NULL, 'h' },
	{ "interval-count", required_argument, NULL, OPTION_INTERVAL_COUNT },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "json-output", no_argument, NULL, 'j' },
	{ "log-fd", required_argument, NULL, OPTION_LOG_FD },
	{ "metrics", required_argument, NULL, 'M' },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "no-big-num", no_argument, NULL, OPTION_NO_BIG_NUM },
	{ "no-inherit", no_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "per-core", no_argument, NULL, OPTION_PER_CORE },
	{ "per-socket", no_argument, NULL, OPTION_PER_SOCKET },
	{ "per-thread", no_argument, NULL, OPTION_PER_THREAD },
	{ "pid", required_argument, NULL, 'p' },
	{ "repeat", required_argument, NULL, 'r' },
	{ "summary", no_argument, NULL, OPTION_SUMMARY },
	{ "tid", required_argument, NULL, 't' },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ 0 },
};

/* Where getopt has failed on one of perf's other flags, says so in place of "unknown". */
static void explain_perf_flag(const char *argument, struct error *error)
{
	static const char others[] =
		" -B -g -n -S -T -v --all-kernel --all-user --big-num --bpf-attr-map --bpf-counters"
		" --bpf-prog --control --cputype --filter --for-each-cgroup --group --hybrid-merge"
		" --interval-clear --iostat --metric-no-group --metric-no-merge --metric-only"
		" --no-csv-summary --no-merge --no-scale --null --per-die --per-node"
		" --percore-show-thread --pfm-events --post --pre --quiet --scale --smi-cost --sync"
		" --table --td-level --topdown --transaction --verbose ";
	char flag[64];

	if (text_after(argument, "--"))
		snprintf(flag, sizeof(flag), " %.*s ", (int)strcspn(argument, "="), argument);
	else
		snprintf(flag, sizeof(flag), " -%c ", optopt);
	if (strstr(others, flag))
		error_set(error,
			  "perf's option%sis not supported (leave it out; `ptop stat --help` "
			  "lists those that are)",
			  flag);
}

static bool take_number(const char *flag, long least, uint64_t unit, uint64_t *number,
			struct error *error)
{
	long parsed;

	if (!text_to_long(optarg, least, INT_MAX, &parsed))
		return fail(error, "%s needs a whole number%s from %ld to %d, not \"%s\"", flag,
			    unit == NS_PER_MS ? " of milliseconds" : "", least, INT_MAX, optarg);
	*number = (uint64_t)parsed * unit;
	return true;
}

static bool take_ids(struct stat_options *options, bool threads, struct error *error)
{
	struct inherit_request *request = &options->request;
	char *copy = xstrdup(optarg);
	bool valid = true;
	long id;

	for (char *rest = copy; valid && rest;) {
		valid = text_to_long(strsep(&rest, ","), 1, INT_MAX, &id);
		*vec_push(&request->ids) = (pid_t)id;
	}
	free(copy);
	if (options->id_list)
		return fail(error, "give one -p or -t, with its ids separated by commas");
	options->id_list = optarg;
	request->ids_are_threads = threads;
	return valid ||
	       fail(error, "%s needs ids such as 12,34, not \"%s\"", threads ? "-t" : "-p", optarg);
}

static bool take_split(struct inherit_request *request, enum stat_split split, struct error *error)
{
	if (request->split && request->split != split)
		return fail(error, "choose one of -A, --per-core, --per-socket and --per-thread");
	request->split = split;
	return true;
}

static bool take_form(struct stat_options *options, enum perf_form form, struct error *error)
{
	if (options->form && options->form != form)
		return fail(error, "-x and -j cannot be combined (choose one)");
	options->form = form;
	if (form == FORM_JSON)
		return true;
	options->separator = strcmp(optarg, "\\t") ? optarg : "\t";
	return *optarg || fail(error, "-x needs a separator, such as -x,");
}

static void take_flag(struct stat_options *options, int option)
{
	struct inherit_request *request = &options->request;

	if (option == 'e' || option == 'G')
		*vec_push(&options->choices) = (struct stat_choice){ optarg, option == 'G' };
	else if (option == 'M')
		*vec_push(&options->metric_lists) = optarg;
	else if (option == OPTION_CONFIG)
		options->config_path = optarg;
	else if (option == 'o')
		options->output = optarg;
	options->detail += option == 'd';
	request->all_cpus |= option == 'a';
	request->no_inherit |= option == 'i';
	options->summary |= option == OPTION_SUMMARY;
	options->append |= option == OPTION_APPEND;
	options->no_big_num |= option == OPTION_NO_BIG_NUM;
	options->help |= option == 'h';
}

static bool take_option(struct stat_options *options, int option, struct error *error)
{
	struct inherit_request *request = &options->request;
	struct cpuset cpus;
	uint64_t fd = 0;

	switch (option) {
	case 'p':
	case 't':
		return take_ids(options, option == 't', error);
	case 'C':
		request->cpu_list = optarg;
		return (*optarg && cpuset_parse(&cpus, optarg)) ||
		       fail(error, "-C needs CPUs such as 0,2-3, not \"%s\"", optarg);
	case 'D':
		return take_number("-D", 0, NS_PER_MS, &request->delay_ns, error);
	case 'I':
		return take_number("-I", 0, NS_PER_MS, &options->interval_ns, error);
	case OPTION_TIMEOUT:
		return take_number("--timeout", 0, NS_PER_MS, &options->timeout_ns, error);
	case OPTION_INTERVAL_COUNT:
		return take_number("--interval-count", 0, 1, &options->interval_count, error);
	case 'r':
		return take_number("-r", 0, 1, &options->repeats, error);
	case OPTION_LOG_FD:
		if (!take_number("--log-fd", 0, 1, &fd, error))
			return false;
		options->log_fd = (int)fd;
		return true;
	case 'x':
	case 'j':
		return take_form(options, option == 'x' ? FORM_CSV : FORM_JSON, error);
	case 'A':
		return take_split(request, SPLIT_CPU, error);
	case OPTION_PER_CORE:
		return take_split(request, SPLIT_CORE, error);
	case OPTION_PER_SOCKET:
		return take_split(request, SPLIT_SOCKET, error);
	case OPTION_PER_THREAD:
		return take_split(request, SPLIT_THREAD, error);
	default:
		take_flag(options, option);
		return true;
	}
}

static bool check_targets(const struct stat_options *options, struct error *error)
{
	const struct inherit_request *request = &options->request;
	bool on_cpus = request_names_cpus(request);
	bool by_thread = request->split == SPLIT_THREAD;

	if (request->ids.len && on_cpus)
		return fail(error,
			    "-p and -t cannot be combined with -a or -C (choose one target)");
	if (by_thread && (request->cpu_list || request_counts_command(request)))
		return fail(error, "--per-thread needs -p, -t or -a, and no -C");
	if (request->split && !by_thread && !on_cpus)
		return fail(error, "-A, --per-core and --per-socket count CPUs (add -a or -C)");
	vec_each(choice, &options->choices)
		if (choice->of_cgroups && (!on_cpus || by_thread))
			return fail(error,
				    "-G counts on CPUs (it needs -a or -C, and no --per-thread)");
	return true;
}

static bool check_combination(const struct stat_options *options, struct error *error)
{
	bool ends = options->request.command || options->timeout_ns || options->interval_count;

	if (options->interval_count && !options->interval_ns)
		return fail(error, "--interval-count needs -I (add -I 1000)");
	if (options->repeats != 1 && !ends)
		return fail(error, "-r needs runs that end (add a command or --timeout)");
	if (options->output && options->log_fd)
		return fail(error, "-o and --log-fd cannot be combined (choose one)");
	return check_targets(options, error);
}

static bool parse_options(struct stat_options *options, int argc, char **argv, struct error *error)
{
	struct inherit_request *request = &options->request;

	*options = (struct stat_options){ .repeats = 1 };
	for (;;) {
		const char *argument = argv[optind];
		int option = next_option(argc, argv, "aAC:dD:e:G:hiI:jM:o:p:r:t:x:", long_options,
					 error);

		if (option == -1)
			break;
		if (option == '?')
			explain_perf_flag(argument, error);
		if (option == '?' || !take_option(options, option, error))
			return false;
	}
	request->command = optind < argc ? argv + optind : NULL;
	if (request->command && strcmp(argv[optind - 1], "--") != 0 &&
	    (!strcmp(argv[optind], "record") || !strcmp(argv[optind], "report")))
		return fail(error,
			    "`perf stat %s` is not supported (see `ptop record`; to run a "
			    "program of that name, put -- before it)",
			    argv[optind]);
	request->all_cpus |= !request->command && !request->ids.len && !request->cpu_list;
	return options->help || check_combination(options, error);
}

int run_stat(int argc, char **argv)
{
	struct stat_options options;
	struct error error;
	int status;

	if (!parse_options(&options, argc, argv, &error))
		status = report(&error, EXIT_USAGE);
	else
		status = options.help ? print_text(usage) : stat_run(&options);
	vec_free(&options.choices);
	vec_free(&options.metric_lists);
	vec_free(&options.request.ids);
	return status;
}
