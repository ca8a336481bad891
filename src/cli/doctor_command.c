/* ptop doctor */
#include <sys/stat.h>

#include "cli/cli.h"
#include "config/planner.h"
#include "counter/kernel.h"
#include "doctor/report.h"
#include "output/doctor_json.h"
#include "process/signals.h"
#include "util/clock.h"
#include "util/utf8.h"
#include "view/moment.h"

#define WATCH_PAUSE NS_PER_S

static const char usage[] =
	"Usage: ptop doctor [--verbose] [--json] [--watch] [--root DIR]\n"
	"       ptop doctor --verify [--json]\n"
	"\n"
	"Show which counters work here, why the others do not, and the fix. It changes\n"
	"nothing. The exit status is 0 when cycles and instructions count, else 1.\n"
	"\n"
	"  --verbose   also describe the machine, the engines and each event\n"
	"  --json      one line of JSON; with --watch, another at each change\n"
	"  --watch     probe every second, and print each change with its time\n"
	"  --root DIR  take the facts of /proc and /sys from a copied tree\n"
	"  --verify    count known work as the monitor does, and compare with what it must\n"
	"              give and with perf. It takes under 20 s, and the exit status is 0\n"
	"              when all that could be checked agrees\n";

struct doctor_options {
	bool verbose, json, watch, verify, help;
	const char *root;
};

static int ending_signal;

static bool wait_unless_ended(int fd, uint64_t deadline)
{
	if (!ending_signal)
		ending_signal = signals_wait(&(struct pollfd){ fd, POLLIN, 0 }, 1, deadline).ending;
	return !ending_signal;
}

/* For the screen that ptop would start on. A wrong configuration must not stop the doctor. */
static void try_engines(struct examination *examination)
{
	struct plan_request request = {
		.screen = examination->events[EXAMINED_CYCLES].proof.finding == FOUND_OK
				  ? "overview"
				  : TIME_SCREEN,
		.scopes = ALL_SCOPES,
	};
	struct error error;
	struct config *config = config_load(NULL, &error);

	config = config ? config : config_from_text("", "", &error);
	struct plan *plan = config ? plan_new(config, &request, &error) : NULL;

	if (plan)
		examination->engines = collector_try_engines(plan);
	plan_free(plan);
	config_free(config);
}

static void print_report(const struct examination *examination,
			 const struct doctor_options *options)
{
	struct page page = { 0 };

	if (options->json) {
		print_examination(stdout, examination, options->watch ? &(changes){ 0 } : NULL);
		return;
	}
	(options->verbose ? report_page : report_summary)(&page, examination);
	if (options->verbose && (int)page.lines.len >= output_height()) {
		page_add_heading(&page, "Verdict");
		report_verdict(&page, examination); /* the first has scrolled away */
	}
	page_print(&page, stdout, output_width());
	page_done(&page);
	if (options->watch)
		puts("\nWatching for changes; Ctrl-C stops.");
}

static void print_changes(const changes *found, const struct examination *examination)
{
	struct diagnosis diagnosis;
	char time[MOMENT_SIZE];

	diagnose(&diagnosis, examination);
	format_moment(time, clock_ns(CLOCK_REALTIME), false);
	vec_each(change, found) {
		struct error line;

		error_set(&line, "%s %s: %s -> %s", time, change->what, change->before,
			  change->after);
		display_print(stdout, line.text);
		putchar('\n');
	}
	printf("%s %s\n", time, diagnosis.verdict);
}

static void watch(struct examination *examination, const struct doctor_options *options)
{
	struct pollfd reader = { .fd = fileno(stdout) };

	while (!fflush(stdout) && !ending_signal &&
	       !signals_wait(&reader, 1, now_ns() + WATCH_PAUSE).ending && !reader.revents) {
		struct examination before = *examination;
		changes found = { 0 };

		examine(examination, options->root, false);
		examine_monitor_path(examination, wait_unless_ended);
		if (ending_signal) {
			*examination = before;
			break;
		}
		report_changes(&found, &before, examination);
		if (found.len)
			try_engines(examination);
		if (found.len && options->json)
			print_examination(stdout, examination, &found);
		else if (found.len)
			print_changes(&found, examination);
		vec_free(&found);
	}
}

static int run_verification(const struct examination *examination, bool json)
{
	struct verification verification;
	struct page page = { 0 };
	struct error error;
	bool finished = verify(&verification, examination, wait_unless_ended, &error);
	int status = verification_passed(&verification) ? EXIT_SUCCESS : EXIT_FAILURE;

	if (ending_signal) {
		status = 128 + ending_signal;
	} else if (!finished) {
		status = report(&error, EXIT_FAILURE);
	} else if (json) {
		print_verification(stdout, &verification, examination);
	} else {
		verification_page(&page, &verification, examination);
		page_print(&page, stdout, output_width());
	}
	page_done(&page);
	verification_done(&verification);
	return finish_output(stdout, "standard output", status);
}

static bool parse(struct doctor_options *options, int argc, char **argv, struct error *error)
{
	/* --v, --ve and --ver meant --verify before there was --verbose. */
	static const struct option known[] = {
		{ "v", no_argument, NULL, 'v' },      { "ve", no_argument, NULL, 'v' },
		{ "ver", no_argument, NULL, 'v' },    { "verbose", no_argument, NULL, 'V' },
		{ "json", no_argument, NULL, 'j' },   { "watch", no_argument, NULL, 'w' },
		{ "verify", no_argument, NULL, 'v' }, { "root", required_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },   { 0 },
	};
	struct stat status;

	for (int option; (option = next_option(argc, argv, "h", known, error)) != -1;) {
		if (option == '?')
			return false;
		options->json |= option == 'j';
		options->watch |= option == 'w';
		options->verify |= option == 'v';
		options->verbose |= option == 'V';
		options->help |= option == 'h';
		if (option == 'r' && (stat(optarg, &status) || !S_ISDIR(status.st_mode)))
			return fail(
				error,
				"--root: \"%s\" is not a directory (name the copy's top, above proc and sys)",
				optarg);
		options->root = option == 'r' ? optarg : options->root;
	}
	if (options->verify && (options->watch || options->root))
		return fail(error, "--verify runs once, on this machine (leave out %s)",
			    options->watch ? "--watch" : "--root");
	options->root = options->root ? options->root : kernel_root();
	return optind == argc ||
	       fail(error, "unexpected \"%s\" (see ptop doctor --help)", argv[optind]);
}

int run_doctor(int argc, char **argv)
{
	struct doctor_options options = { .root = NULL };
	struct examination examination;
	struct diagnosis diagnosis;
	struct error error;

	if (!parse(&options, argc, argv, &error))
		return report(&error, EXIT_USAGE);
	if (options.help)
		return print_text(usage);
	signals_catch();
	examine(&examination, options.root, false);
	examine_monitor_path(&examination, wait_unless_ended);
	try_engines(&examination);
	if (options.verify)
		return run_verification(&examination, options.json);
	print_report(&examination, &options);
	if (options.watch)
		watch(&examination, &options);
	diagnose(&diagnosis, &examination);
	return finish_output(stdout, "standard output",
			     diagnosis.healthy ? EXIT_SUCCESS : EXIT_FAILURE);
}
