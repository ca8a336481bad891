/* ptop tables */
#include <time.h>
#include <unistd.h>

#include "cli/cli.h"
#include "counter/tables.h"
#include "tables/import.h"
#include "util/page.h"
#include "util/suggest.h"

#define LABEL_WIDTH 13
#define LOGGED_PERCENT_STEP 20

static const char usage[] =
	"Usage: ptop tables\n"
	"       ptop tables import SOURCE\n"
	"\n"
	"Say which of the vendors' tables of events and metrics are in force, or import\n"
	"this CPU's. SOURCE is Linux's source tree or tarball, or a pmu-events folder.\n"
	"perf's names then work in -e, -M, `ptop list` and the ini file.\n"
	"\n"
	"The tables are kept in $XDG_DATA_HOME/ptop, or else in ~/.local/share/ptop, where\n"
	"`sudo ptop` finds them too. PTOP_CPUID names another CPU, as GenuineIntel-6-8F-8\n"
	"or 0x410fd490.\n";

static void add_where_to_get(struct page *page)
{
	page_add(page, TONE_PLAIN,
		 "The tables are part of Linux's source, and their licence keeps ptop from "
		 "including them. On Debian:");
	page_add(page, TONE_VERBATIM, "  sudo apt install linux-source-6.12");
	page_add(page, TONE_VERBATIM, "  ptop tables import /usr/src/linux-source-6.12.tar.xz");
	page_add(page, TONE_PLAIN,
		 "A tarball from https://www.kernel.org serves too, and a newer one knows newer "
		 "CPUs. It need not match the running kernel.");
}

static void add_file(struct page *page, const struct table_file *file)
{
	time_t imported = (time_t)file->imported;
	char date[32] = "";
	struct tm local;

	if (localtime_r(&imported, &local))
		strftime(date, sizeof(date), "%Y-%m-%d %H:%M", &local);
	page_add_labelled(page, TONE_PLAIN, LABEL_WIDTH, "Model", "%s, %s", file->model,
			  file->version);
	page_add_labelled(page, TONE_VERBATIM, LABEL_WIDTH, "Source", "%s", file->source);
	page_add_labelled(page, TONE_PLAIN, LABEL_WIDTH, "Imported", "%s", date);
	page_add_labelled(page, TONE_VERBATIM, LABEL_WIDTH, "Kept in", "%s", file->path);
}

static int print_page(struct page *page, FILE *out, int status)
{
	page_print(page, out, output_width());
	page_done(page);
	return finish_output(stdout, "standard output", status);
}

static int show(void)
{
	const struct tables *tables = tables_in_force();
	struct page page = { 0 };
	struct cpu_ids ids;

	if (*tables->problem.text)
		return report(&tables->problem, EXIT_FAILURE);
	cpu_ids_read(&ids);
	for (size_t i = 0; i < ids.count; i++)
		page_add_labelled(&page, TONE_PLAIN, LABEL_WIDTH, "CPU", "%s%s", ids.ids[i].text,
				  ids.named ? ", as PTOP_CPUID says" : "");
	vec_each(file, &tables->files)
		add_file(&page, file);
	if (tables->files.len) {
		page_add_labelled(&page, TONE_PLAIN, LABEL_WIDTH, "In force",
				  "%zu events and %zu metrics; `ptop list tables` shows them",
				  tables->events.len, tables->metrics.len);
	} else {
		page_add_heading(&page, "No tables are in force.");
		add_where_to_get(&page);
	}
	return print_page(&page, stdout, EXIT_SUCCESS);
}

struct progress {
	bool on_terminal;
	int shown; /* -1 before the first report */
};

/* A terminal gets one line that changes, and a log gets a few. */
static void show_progress(int percent, void *context)
{
	struct progress *progress = context;

	if (progress->on_terminal)
		fprintf(stderr, "\rReading the archive: %d%%", percent);
	else if (progress->shown < 0 ||
		 percent / LOGGED_PERCENT_STEP > progress->shown / LOGGED_PERCENT_STEP)
		fprintf(stderr, "Reading the archive: %d%%\n", percent);
	progress->shown = percent;
}

static int import(const char *path)
{
	struct progress progress = { isatty(STDERR_FILENO), -1 };
	struct error error;
	bool imported = import_tables(path, show_progress, &progress, &error);

	if (imported && progress.shown >= 0)
		show_progress(100, &progress);
	if (progress.on_terminal && progress.shown >= 0)
		fputc('\n', stderr);
	return imported ? show() : report(&error, EXIT_FAILURE);
}

static int ask_for_source(void)
{
	struct page page = { 0 };

	page_add(&page, TONE_PLAIN,
		 "ptop: name a source: Linux's source tree or tarball, or a pmu-events folder");
	add_where_to_get(&page);
	return print_page(&page, stderr, EXIT_USAGE);
}

int run_tables(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	const char *words[3] = { NULL };
	struct error error;

	for (size_t count = 0; optind < argc && count < ARRAY_LEN(words);) {
		int option = next_option(argc, argv, "h", options, &error);

		if (option != -1)
			return option == 'h' ? print_text(usage) : report(&error, EXIT_USAGE);
		if (optind < argc)
			words[count++] = argv[optind++];
	}
	if (!words[0])
		return show();
	if (suggest_choice(words[0], (const char *[]){ "import", NULL }, "action", &error) < 0)
		return report(&error, EXIT_USAGE);
	if (!words[2])
		return words[1] ? import(words[1]) : ask_for_source();
	error_set(&error, "unexpected \"%s\" (name one source)", words[2]);
	return report(&error, EXIT_USAGE);
}
