/* ptop [OPTION...] [-- COMMAND...], and `ptop record`, which is the same with one more sink. */
#include <fcntl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "pipeline/printer.h"
#include "pipeline/record_file.h"
#include "store/compressor.h"
#include "tui/screens.h"

/* A recording holds every field, since a replay may ask for any. */
static void want_fields(struct monitor *monitor, bool recording)
{
	const struct options *options = monitor->options;
	const refs *columns = &monitor->plan->columns[SCOPE_TASK];

	monitor->wants.all_shown = options->idle;
	monitor->wants.memory = true; /* an automatic screen may come to show it */
	monitor->wants.fields = recording ? ~0U : fields_in_use(columns, options->view.sort);
	monitor->wants.system |= !!(monitor->wants.fields & FIELD_BIT(FIELD_MEMORY_SHARE));
	monitor->wants.all_cmdlines =
		recording || options->view.totals == TOTALS_BY_PROCESS ||
		(options->idle &&
		 (options->format == FORMAT_JSON || refs_hold(columns, field_ref(FIELD_CMDLINE))));
	monitor->wants.all_cgroups = recording || refs_hold(columns, field_ref(FIELD_CGROUP));
}

/* Either sink may be NULL. */
static int run_with_sinks(struct monitor *monitor, struct record_file *file,
			  struct printer *printer)
{
	const struct options *options = monitor->options;
	struct error error;

	want_fields(monitor, file);
	/* A CSV file has one header, and totals have one set of columns. */
	monitor->changes_plan = !options->view.totals && options->format != FORMAT_CSV;
	int status = monitor_start(monitor, &error);

	if (!status && file && !record_file_begin(file, &error))
		status = EXIT_FAILURE;
	if (status)
		return report(&error, status);
	if (file)
		pipeline_add_sink(&monitor->pipeline, &file->sink);
	if (printer) {
		printer->may_lose_reader = file;
		printer_begin(printer);
		pipeline_add_sink(&monitor->pipeline, &printer->sink);
	}
	/* The switch engine counts cgroups for nothing. The other would take the tasks' counters.
	 */
	if (file && collector_engine(monitor->collector)->engine == ENGINE_SWITCH &&
	    targets_are_all(&options->targets))
		monitor->wants.cgroups = true;
	monitor_drop_first_interval(monitor);
	pipeline_run(&monitor->pipeline);
	return EXIT_SUCCESS;
}

static int run_batch(struct monitor *monitor, struct record_file *file)
{
	struct printer printer;
	struct error error;

	if (!monitor->options->batch)
		return run_with_sinks(monitor, file, NULL);
	if (!printer_open(&printer, monitor->options, file ? file->guarded_fd : -1, &error))
		return report(&error, EXIT_FAILURE);
	return printer_close(&printer, run_with_sinks(monitor, file, &printer));
}

static int watch(struct options *options)
{
	int keyboard = options->batch ? -1 : open_keyboard();
	struct monitor monitor;
	struct error error;

	options->batch = keyboard < 0;
	int status = monitor_init(&monitor, options, &error);

	if (status)
		report(&error, status);
	else
		status = options->batch ? run_batch(&monitor, NULL)
					: monitor_on_screen(&monitor, keyboard);
	return monitor_finish(&monitor, status);
}

int run_monitor(int argc, char **argv)
{
	return options_run(COMMAND_MONITOR, monitor_usage, watch, argc, argv);
}

static const char record_usage[] =
	"Usage: ptop record FILE [OPTION...] [-- COMMAND...]\n"
	"       ptop record FOLDER --keep SIZE|AGE [OPTION...]\n"
	"\n"
	"Keep frames in FILE for `ptop replay`, until Ctrl-C, -n or the end of the command.\n"
	"FILE is private to its owner, since it holds command lines. - is standard output.\n"
	"\n"
	"  --keep SIZE|AGE    record into FOLDER without end, and delete the oldest frames past\n"
	"                     a size such as 2G, or an age such as 7d; give it twice for both\n"
	"  --force            replace FILE if it exists\n"
	"  -b, --format table|csv|json, --output FILE   also print the frames\n"
	"\n"
	"The options of `ptop --help` say what to watch and count, and how often.\n";

/* ssh stops reading the keyboard, which the replay needs, once nobody takes its input. */
static void close_input(void)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (nothing >= 0) {
		dup2(nothing, STDIN_FILENO);
		close(nothing);
	}
}

static int record(struct options *options)
{
	bool streams = !strcmp(options->file, "-");
	bool rotates = options->keep.bytes || options->keep.age_ns;
	struct record_file file;
	struct monitor monitor;
	struct error error;

	if (!compressor_has_zstd) {
		error_set(&error, COMPRESSOR_MISSING);
		return report(&error, EXIT_FAILURE);
	}
	if (streams && options->batch && (!options->output || !strcmp(options->output, "-"))) {
		error_set(&error, "the recording and the printed frames cannot share standard "
				  "output (add --output FILE)");
		return report(&error, EXIT_USAGE);
	}
	if (rotates && (streams || options->force)) {
		error_set(&error, "--keep adds to a folder (name one, and leave out %s)",
			  streams ? "-" : "--force");
		return report(&error, EXIT_USAGE);
	}
	if (rotates ? !record_file_open_folder(&file, options->file, options->keep, &error)
		    : !record_file_open(&file, options->file, options->force, &error))
		return report(&error, EXIT_FAILURE);
	int status = monitor_init(&monitor, options, &error);

	if (streams)
		close_input();
	status = status ? report(&error, status) : run_batch(&monitor, &file);
	return monitor_finish(&monitor, record_file_close(&file, status));
}

int run_record(int argc, char **argv)
{
	return options_run(COMMAND_RECORD, record_usage, record, argc, argv);
}
