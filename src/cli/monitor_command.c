/* ptop [OPTION...] [-- COMMAND...] */
#include <fcntl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/monitor.h"

/* Where keys come from, or -1 if there can be no screen. */
static int open_keyboard(void)
{
	if (!isatty(STDOUT_FILENO))
		return -1;
	return isatty(STDIN_FILENO) ? STDIN_FILENO : open("/dev/tty", O_RDONLY | O_CLOEXEC);
}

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
		status = options->batch ? run_batch(&monitor) : run_interactive(&monitor, keyboard);
	return monitor_finish(&monitor, status);
}

int run_monitor(int argc, char **argv)
{
	struct options options;
	struct error error;
	int status = options_parse(&options, argc, argv, &error);

	if (status) {
		report(&error, status);
	} else if (options.help || options.version) {
		fputs(options.help ? monitor_usage : "ptop " PTOP_VERSION "\n", stdout);
		status = finish_output(stdout, "standard output", EXIT_SUCCESS);
	} else {
		status = run(&options);
	}
	options_done(&options);
	return status;
}
