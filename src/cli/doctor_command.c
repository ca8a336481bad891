/* ptop doctor */
#include <sys/stat.h>

#include "cli/cli.h"
#include "cli/signals.h"
#include "config/planner.h"
#include "counter/kernel.h"
#include "output/doctor_json.h"
#include "util/clock.h"
#include "util/utf8.h"
#include "view/cell.h"

#define WATCH_PAUSE NS_PER_S

static const char usage[] =
	"Usage: ptop doctor [--json] [--watch] [--root DIR]\n"
	"\n"
	"Show which counters work here, why the others do not, and the fix. It changes\n"
	"nothing. The exit status is 0 when cycles and instructions count, else 1.\n"
	"\n"
	"  --json      one line of JSON; with --watch, another at each change\n"
	"  --watch     probe every second, and print each change with its time\n"
	"  --root DIR  take the facts of /proc and /sys from a copied tree\n";

struct doctor_options {
	bool json, watch, help;
	const char *root;
};

/* For the screen that ptop would start on. A wrong configuration must not stop the doctor. */
static void try_engines(struct examination *examination)
{
	struct plan_request request = {
		.screen = examination->events[EXAMINED_CYCLES].proof.finding == FOUND_OK
				  ? "overview"
				  : "software",
		.scopes = ALL_SCOPES,
	};
	struct error error;
	struct config *config = config_load(NULL, &error);

	config = config ? config : config_from_text("", "", &error);
	struct plan *plan = config ? plan_new(config, &request, &error) : NULL;

	if (plan)
		examination->engines = live_try_engines(plan);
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
	report_page(&page, examination);
	if ((int)page.lines.len >= output_height()) {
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
	char time[CELL_SIZE];

	diagnose(&diagnosis, examination);
	format_time_of_day(time, clock_ns(CLOCK_REALTIME));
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

	while (!fflush(stdout) && !signals_wait(&reader, 1, now_ns() + WATCH_PAUSE).ending &&
	       !reader.revents) {
		struct examination before = *examination;
		changes found = { 0 };

		examine(examination, options->root, false);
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

static bool parse(struct doctor_options *options, int argc, char **argv, struct error *error)
{
	static const struct option known[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "watch", no_argument, NULL, 'w' },
		{ "root", required_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct stat status;

	for (int option; (option = next_option(argc, argv, "h", known, error)) != -1;) {
		if (option == '?')
			return false;
		options->json |= option == 'j';
		options->watch |= option == 'w';
		options->help |= option == 'h';
		if (option == 'r' && (stat(optarg, &status) || !S_ISDIR(status.st_mode)))
			return fail(
				error,
				"--root: \"%s\" is not a directory (name the copy's top, above proc and sys)",
				optarg);
		options->root = option == 'r' ? optarg : options->root;
	}
	return optind == argc ||
	       fail(error, "unexpected \"%s\" (see ptop doctor --help)", argv[optind]);
}

int run_doctor(int argc, char **argv)
{
	struct doctor_options options = { .root = kernel_root() };
	struct examination examination;
	struct diagnosis diagnosis = { .healthy = true };
	struct error error;

	if (!parse(&options, argc, argv, &error))
		return report(&error, EXIT_USAGE);
	if (options.help) {
		fputs(usage, stdout);
	} else {
		signals_catch();
		examine(&examination, options.root, false);
		try_engines(&examination);
		print_report(&examination, &options);
		if (options.watch)
			watch(&examination, &options);
		diagnose(&diagnosis, &examination);
	}
	return finish_output(stdout, "standard output",
			     diagnosis.healthy ? EXIT_SUCCESS : EXIT_FAILURE);
}
