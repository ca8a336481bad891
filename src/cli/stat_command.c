/* The command line of `ptop stat`, which is `perf stat`'s. */
#include <limits.h>

#include "cli/cli.h"
#include "stat/iostat.h"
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
	"  -e, --event LIST          events; {a,b} is a group, and sched:* a pattern\n"
	"      --filter CONDITION    for the tracepoints of the -e before it\n"
	"  -g, --group               put all those events into one group\n"
	"  -d, --detailed            add cache events; up to three times\n"
	"  -n, --null                no default events; only measure the time\n"
	"      --all-user, --all-kernel\n"
	"                            count every event in that mode only\n"
	"      --cputype TYPE        on a hybrid CPU, only on cores such as core or atom\n"
	"  -M, --metrics LIST        metrics of ptop's configuration\n"
	"      --metric-no-group     count their events singly\n"
	"      --config FILE         a further configuration file\n"
	"      --topdown             where the CPU's slots go\n"
	"      --td-level N          down to this level; past 2 takes `ptop tables import`\n"
	"  -T, --transaction         Intel's transactional memory\n"
	"      --smi-cost            the cycles that firmware takes\n"
	"      --iostat[=PORTS]      the traffic of PCIe root ports; =list names them\n"
	"Where\n"
	"  -p, --pid LIST            processes\n"
	"  -t, --tid LIST            threads\n"
	"  -a, --all-cpus            all CPUs\n"
	"  -C, --cpu LIST            CPUs, such as 0,2-3\n"
	"  -G, --cgroup LIST         with -a or -C: the cgroups of the events before it\n"
	"      --for-each-cgroup LIST\n"
	"                            with -a or -C: all events, in each of these cgroups\n"
	"  -i, --no-inherit          leave out children and new threads\n"
	"When\n"
	"  -D, --delay MS            start counting after this long; -1 waits for --control\n"
	"      --control fifo:CONTROL[,ACK] or fd:CONTROL[,ACK]\n"
	"                            take the commands enable and disable from there\n"
	"      --timeout MS          stop after this long\n"
	"  -I, --interval-print MS   print the changes this often\n"
	"      --interval-count N    stop after N intervals\n"
	"      --interval-clear      clear the terminal before each\n"
	"      --summary             print the totals after the intervals\n"
	"      --no-csv-summary      and leave the word summary out of their CSV\n"
	"  -r, --repeat N            run N times, and print the mean and its spread; 0 for ever\n"
	"      --table               and list the time of each run\n"
	"      --pre LINE, --post LINE\n"
	"                            a shell command before or after each run\n"
	"  -S, --sync                write out cached files before each run\n"
	"Lines\n"
	"  -A, --no-aggr             one for each CPU\n"
	"      --percore-show-thread with -A: a percore event on each CPU of its core\n"
	"      --per-core, --per-die, --per-socket, --per-node, --per-thread\n"
	"      --no-merge            one for each PMU that an event is summed over\n"
	"      --metric-only         only the figures; --no-metric-only undoes it\n"
	"Output, on standard error\n"
	"  -x, --field-separator S   CSV\n"
	"  -j, --json-output         a JSON object on each line\n"
	"  -o, --output FILE         write there; with --append, at its end\n"
	"      --log-fd N            write to this descriptor\n"
	"      --no-big-num          no thousands separators\n"
	"      --no-scale            raw counts, with no estimate for time without a counter\n"
	"  -v, --verbose             also raw readings, and why an event does not count\n"
	"  -q, --quiet               no results\n"
	"These ask for what ptop does anyway: -B, --big-num, --scale, --hybrid-merge\n"
	"This is taken, and changes nothing: --metric-no-merge\n";

enum {
	OPTION_ALL_KERNEL = UCHAR_MAX + 1,
	OPTION_ALL_USER,
	OPTION_APPEND,
	OPTION_CONFIG,
	OPTION_CONTROL,
	OPTION_CPUTYPE,
	OPTION_EACH_CGROUP,
	OPTION_FILTER,
	OPTION_INTERVAL_CLEAR,
	OPTION_INTERVAL_COUNT,
	OPTION_IOSTAT,
	OPTION_LOG_FD,
	OPTION_METRIC_NO_GROUP,
	OPTION_METRIC_ONLY,
	OPTION_NO_BIG_NUM,
	OPTION_NO_CSV_SUMMARY,
	OPTION_NO_EFFECT,
	OPTION_NO_MERGE,
	OPTION_NO_METRIC_ONLY,
	OPTION_NO_SCALE,
	OPTION_PER_CORE,
	OPTION_PER_DIE,
	OPTION_PER_NODE,
	OPTION_PER_SOCKET,
	OPTION_PER_THREAD,
	OPTION_PERCORE_SHOW_THREAD,
	OPTION_POST,
	OPTION_PRE,
	OPTION_SCALE,
	OPTION_SMI_COST,
	OPTION_SUMMARY,
	OPTION_TABLE,
	OPTION_TD_LEVEL,
	OPTION_TIMEOUT,
	OPTION_TOPDOWN,
};

#define LETTERS "aABC:dD:e:gG:hiI:jM:no:p:qr:St:Tvx:"

static const struct option long_options[] = {
	{ "all-kernel", no_argument, NULL, OPTION_ALL_KERNEL },
	{ "all-user", no_argument, NULL, OPTION_ALL_USER },
	{ "big-num", no_argument, NULL, 'B' },
	{ "bpf-counters", no_argument, NULL, OPTION_NO_EFFECT },
	{ "control", required_argument, NULL, OPTION_CONTROL },
	{ "cputype", required_argument, NULL, OPTION_CPUTYPE },
	{ "filter", required_argument, NULL, OPTION_FILTER },
	{ "for-each-cgroup", required_argument, NULL, OPTION_EACH_CGROUP },
	{ "group", no_argument, NULL, 'g' },
	{ "hybrid-merge", no_argument, NULL, OPTION_NO_EFFECT },
	{ "interval-clear", no_argument, NULL, OPTION_INTERVAL_CLEAR },
	{ "iostat", optional_argument, NULL, OPTION_IOSTAT },
	{ "metric-no-group", no_argument, NULL, OPTION_METRIC_NO_GROUP },
	{ "metric-no-merge", no_argument, NULL, OPTION_NO_EFFECT },
	{ "metric-only", no_argument, NULL, OPTION_METRIC_ONLY },
	{ "no-csv-summary", no_argument, NULL, OPTION_NO_CSV_SUMMARY },
	{ "no-merge", no_argument, NULL, OPTION_NO_MERGE },
	{ "no-metric-only", no_argument, NULL, OPTION_NO_METRIC_ONLY },
	{ "no-scale", no_argument, NULL, OPTION_NO_SCALE },
	{ "null", no_argument, NULL, 'n' },
	{ "per-die", no_argument, NULL, OPTION_PER_DIE },
	{ "per-node", no_argument, NULL, OPTION_PER_NODE },
	{ "percore-show-thread", no_argument, NULL, OPTION_PERCORE_SHOW_THREAD },
	{ "pfm-events", required_argument, NULL, 'e' },
	{ "post", required_argument, NULL, OPTION_POST },
	{ "pre", required_argument, NULL, OPTION_PRE },
	{ "quiet", no_argument, NULL, 'q' },
	{ "scale", no_argument, NULL, OPTION_SCALE },
	{ "smi-cost", no_argument, NULL, OPTION_SMI_COST },
	{ "sync", no_argument, NULL, 'S' },
	{ "table", no_argument, NULL, OPTION_TABLE },
	{ "td-level", required_argument, NULL, OPTION_TD_LEVEL },
	{ "topdown", no_argument, NULL, OPTION_TOPDOWN },
	{ "transaction", no_argument, NULL, 'T' },
	{ "verbose", no_argument, NULL, 'v' },
	/* From here on, an option keeps the abbreviations that it shares only with those above. */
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

/* The options among which to look for this argument. */
static const struct option *options_for(const char *argument)
{
	const char *typed = argument ? text_after(argument, "--") : NULL;
	const struct option *older = long_options;
	size_t matches = 0;

	while (older->val != 'a')
		older++;
	for (const struct option *option = older; typed && option->name; option++)
		matches += !strncmp(option->name, typed, strcspn(typed, "="));
	return matches == 1 ? older : long_options;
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
		return fail(
			error,
			"choose one of -A, --per-core, --per-die, --per-socket, --per-node and --per-thread");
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

static bool take_mode(struct stat_options *options, enum event_mode mode, struct error *error)
{
	if (options->mode != MODE_ALL && options->mode != mode)
		return fail(error, "--all-user and --all-kernel cannot be combined (choose one)");
	options->mode = mode;
	return true;
}

static bool take_delay(struct inherit_request *request, struct error *error)
{
	request->delay_ns = NEVER;
	return !strcmp(optarg, "-1") || take_number("-D", 0, NS_PER_MS, &request->delay_ns, error);
}

static bool take_topdown_level(struct stat_options *options, struct error *error)
{
	long level;

	if (!text_to_long(optarg, 0, INT_MAX, &level))
		return fail(error, "--td-level needs a level such as 2, not \"%s\"", optarg);
	options->topdown_level = (unsigned)level;
	return true;
}

static void take_switch(struct stat_options *options, int option)
{
	const struct {
		bool *field;
		int on, off;
	} switches[] = {
		{ &options->append, OPTION_APPEND },
		{ &options->help, 'h' },
		{ &options->interval_clear, OPTION_INTERVAL_CLEAR },
		{ &options->iostat, OPTION_IOSTAT },
		{ &options->metric_no_group, OPTION_METRIC_NO_GROUP },
		{ &options->metric_only, OPTION_METRIC_ONLY, OPTION_NO_METRIC_ONLY },
		{ &options->no_big_num, OPTION_NO_BIG_NUM, 'B' },
		{ &options->no_csv_summary, OPTION_NO_CSV_SUMMARY },
		{ &options->no_merge, OPTION_NO_MERGE },
		{ &options->no_scale, OPTION_NO_SCALE, OPTION_SCALE },
		{ &options->null_run, 'n' },
		{ &options->one_group, 'g' },
		{ &options->percore_show_thread, OPTION_PERCORE_SHOW_THREAD },
		{ &options->quiet, 'q' },
		{ &options->request.all_cpus, 'a' },
		{ &options->request.no_inherit, 'i' },
		{ &options->run_table, OPTION_TABLE },
		{ &options->smi_cost, OPTION_SMI_COST },
		{ &options->summary, OPTION_SUMMARY },
		{ &options->sync, 'S' },
		{ &options->topdown, OPTION_TOPDOWN },
		{ &options->transaction, 'T' },
	};

	for (size_t i = 0; i < ARRAY_LEN(switches); i++)
		if (option == switches[i].on || option == switches[i].off)
			*switches[i].field = option == switches[i].on;
	options->detail += option == 'd';
	options->verbose += option == 'v';
}

static void take_text(struct stat_options *options, int option)
{
	if (option == 'e' || option == 'G' || option == OPTION_FILTER)
		*vec_push(&options->choices) =
			(struct stat_choice){ optarg, option == 'G', option == OPTION_FILTER };
	else if (option == 'M')
		*vec_push(&options->metric_lists) = optarg;
	else if (option == OPTION_CONFIG)
		options->config_path = optarg;
	else if (option == 'o')
		options->output = optarg;
	else if (option == OPTION_CPUTYPE)
		options->core_type = optarg;
	else if (option == OPTION_EACH_CGROUP)
		options->each_cgroup = optarg;
	else if (option == OPTION_IOSTAT)
		options->ports = optarg && strcmp(optarg, "default") != 0 ? optarg : NULL;
	else if (option == OPTION_PRE)
		options->pre = optarg;
	else if (option == OPTION_POST)
		options->post = optarg;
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
		return take_delay(request, error);
	case OPTION_CONTROL:
		return control_parse(&options->control, optarg, error);
	case OPTION_TD_LEVEL:
		return take_topdown_level(options, error);
	case OPTION_ALL_USER:
	case OPTION_ALL_KERNEL:
		return take_mode(options, option == OPTION_ALL_USER ? MODE_USER : MODE_KERNEL,
				 error);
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
	case OPTION_PER_DIE:
		return take_split(request, SPLIT_DIE, error);
	case OPTION_PER_NODE:
		return take_split(request, SPLIT_NODE, error);
	case OPTION_PER_SOCKET:
		return take_split(request, SPLIT_SOCKET, error);
	case OPTION_PER_THREAD:
		return take_split(request, SPLIT_THREAD, error);
	default:
		take_switch(options, option);
		take_text(options, option);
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
		return fail(error, "-A, --per-core and the like count CPUs (add -a or -C)");
	if (options->each_cgroup && (!on_cpus || by_thread))
		return fail(
			error,
			"--for-each-cgroup counts on CPUs (it needs -a or -C, and no --per-thread)");
	vec_each(choice, &options->choices) {
		if (choice->of_cgroups && (!on_cpus || by_thread))
			return fail(error,
				    "-G counts on CPUs (it needs -a or -C, and no --per-thread)");
		if (choice->of_cgroups && options->each_cgroup)
			return fail(error,
				    "-G and --for-each-cgroup cannot be combined (choose one)");
	}
	return true;
}

static bool check_combination(const struct stat_options *options, struct error *error)
{
	bool ends = options->request.command || options->timeout_ns || options->interval_count;

	if (options->interval_count && !options->interval_ns)
		return fail(error, "--interval-count needs -I (add -I 1000)");
	if (options->repeats != 1 && !ends)
		return fail(error, "-r needs runs that end (add a command or --timeout)");
	if (options->run_table && options->repeats < 2)
		return fail(error, "--table lists the runs of -r (add -r 10)");
	if (options->output && options->log_fd)
		return fail(error, "-o and --log-fd cannot be combined (choose one)");
	return check_targets(options, error);
}

/* Root ports belong to the whole machine, and each is read through one CPU. */
static bool aim_at_ports(struct stat_options *options, struct error *error)
{
	struct inherit_request *request = &options->request;

	if (request->ids.len || request->cpu_list || request->split || options->choices.len ||
	    options->metric_lists.len || options->topdown || options->transaction ||
	    options->smi_cost || options->each_cgroup || options->one_group || options->detail)
		return fail(error, "--iostat chooses its own events, targets and lines (leave out "
				   "the options for those)");
	request->all_cpus = true;
	request->split = SPLIT_CPU;
	return true;
}

static bool parse_options(struct stat_options *options, int argc, char **argv, struct error *error)
{
	struct inherit_request *request = &options->request;
	bool wants_counts = false;

	*options = (struct stat_options){ .repeats = 1, .topdown_level = 1 };
	for (;;) {
		int option = next_option(argc, argv, LETTERS, options_for(argv[optind]), error);

		if (option == -1)
			break;
		if (option == '?' || !take_option(options, option, error))
			return false;
		wants_counts |= option == OPTION_NO_METRIC_ONLY;
	}
	options->topdown |= options->topdown_level > 1;
	options->topdown_as_tree = options->topdown_level != 1 && !options->metric_only &&
				   !wants_counts && !request->split && !options->choices.len &&
				   !options->metric_lists.len && !options->each_cgroup;
	options->metric_only |= (options->topdown || options->smi_cost) && !wants_counts;
	if (options->iostat && !aim_at_ports(options, error))
		return false;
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
	else if (options.help)
		status = print_text(usage);
	else if (options.ports && !strcmp(options.ports, "list"))
		status = iostat_list_ports();
	else
		status = stat_run(&options);
	vec_free(&options.choices);
	vec_free(&options.metric_lists);
	vec_free(&options.request.ids);
	return status;
}
