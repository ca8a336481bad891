/* ptop record FILE [OPTION...] [-- COMMAND...] */
#include <fcntl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "pipeline/monitor.h"
#include "pipeline/record_file.h"
#include "store/compressor.h"

static const char usage[] =
	"Usage: ptop record FILE [OPTION...] [-- COMMAND...]\n"
	"\n"
	"Keep frames in FILE for `ptop replay`, until Ctrl-C, -n or the end of the command.\n"
	"FILE is private to its owner, since it holds command lines. - is standard output.\n"
	"\n"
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

static int run(struct options *options)
{
	bool streams = !strcmp(options->file, "-");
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
	if (!record_file_open(&file, options->file, options->force, &error))
		return report(&error, EXIT_FAILURE);
	int status = monitor_init(&monitor, options, &error);

	if (streams)
		close_input();
	status = status ? report(&error, status) : run_batch(&monitor, &file);
	return monitor_finish(&monitor, record_file_close(&file, status));
}

int run_record(int argc, char **argv)
{
	return options_run(COMMAND_RECORD, usage, run, argc, argv);
}
