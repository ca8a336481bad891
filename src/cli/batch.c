/* The loop that prints frames. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/monitor.h"
#include "util/clock.h"

#define BUFFER_SIZE 65536

enum wakening {
	FRAME_IS_DUE,
	COMMAND_ENDED,
	TOLD_TO_STOP
};

static enum wakening await_frame(struct monitor *monitor, FILE *out)
{
	for (;;) {
		/* With no events asked for, poll reports only a reader that has left. */
		struct pollfd reader = { .fd = fileno(out) };
		struct signals signals = monitor_wait(monitor, &reader, 1, monitor->due);

		if (signals.child && child_has_ended(&monitor->child))
			return COMMAND_ENDED;
		/* A command gets the signal too, and its end brings the last frame. */
		if (reader.revents || (signals.ending && !monitor->child.pid))
			return TOLD_TO_STOP;
		if (now_ns() >= monitor->due)
			return FRAME_IS_DUE;
	}
}

static void print_frames(struct monitor *monitor, FILE *out)
{
	static void (*const printers[])(const struct printing *) = {
		[FORMAT_TABLE] = print_table,
		[FORMAT_CSV] = print_csv,
		[FORMAT_JSON] = print_json,
	};
	struct options *options = monitor->options;
	struct listing listing = { 0 };
	enum wakening wakening = FRAME_IS_DUE;
	int cause = 0;

	options->view.hide_idle = !options->idle;
	while (wakening == FRAME_IS_DUE && (wakening = await_frame(monitor, out)) != TOLD_TO_STOP) {
		const struct frame *frame = monitor_frame(monitor);

		listing_build(&listing, frame, &options->view);
		printers[options->format](&(struct printing){
			out, frame, &listing, options->view.scope, !monitor->frames++,
			monitor->findings.diagnosis.headline });
		cause = fflush(out) || ferror(out) ? errno : 0;
		if (cause || monitor_is_over(monitor))
			break;
		/* A CSV file has one header, so it keeps its columns. */
		struct plan *plan =
			options->format == FORMAT_CSV ? NULL : monitor_review(monitor, frame);

		if (plan)
			plan_free(monitor_swap_plan(monitor, plan));
	}
	listing_done(&listing);
	errno = cause;
}

/* Opened without O_TRUNC, so that a run that cannot start leaves an old file as it was. */
static FILE *open_output(const char *path)
{
	if (!path || !strcmp(path, "-"))
		return stdout;
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

	return fd < 0 ? NULL : fdopen(fd, "w");
}

static void want_printed_fields(struct monitor *monitor)
{
	const struct options *options = monitor->options;
	const refs *columns = &monitor->plan->columns[SCOPE_TASK];

	monitor->wants.all_shown = options->idle;
	monitor->wants.all_cmdlines =
		options->idle &&
		(options->format == FORMAT_JSON || refs_hold(columns, field_ref(FIELD_CMDLINE)));
	monitor->wants.all_cgroups = refs_hold(columns, field_ref(FIELD_CGROUP));
}

int run_batch(struct monitor *monitor)
{
	static char buffer[BUFFER_SIZE];
	const char *path = monitor->options->output;
	FILE *out = open_output(path);
	struct error error;

	if (!out) {
		error_set(&error, "cannot write to %s: %s", path, strerror(errno));
		return report(&error, EXIT_FAILURE);
	}
	setvbuf(out, buffer, _IOFBF, sizeof(buffer));
	want_printed_fields(monitor);
	int status = monitor_start(monitor, &error);

	if (status) {
		report(&error, status);
	} else {
		/* Devices and pipes cannot be cut, and need not be. */
		if (out != stdout && ftruncate(fileno(out), 0))
			errno = 0;
		if (targets_are_all(&monitor->options->targets))
			monitor_restart_interval(
				monitor); /* attaches to what the first look saw running */
		if (!monitor->child.pid)
			monitor_restart_interval(monitor);
		print_frames(monitor, out);
		status = finish_output(out, path ? path : "standard output", EXIT_SUCCESS);
	}
	if (out != stdout)
		fclose(out);
	return status;
}
