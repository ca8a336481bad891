/* ptop [OPTION...] [-- COMMAND...] */
#include "cli/cli.h"
#include "pipeline/monitor.h"

static int run(struct options *options)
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
					: run_interactive(&monitor, keyboard);
	return monitor_finish(&monitor, status);
}

int run_monitor(int argc, char **argv)
{
	return options_run(COMMAND_MONITOR, monitor_usage, run, argc, argv);
}
