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

/* 0 or the errno of a failed write. */
static int print_frame(const struct monitor *monitor, const struct frame *frame,
		       const struct view_options *view, bool first, FILE *out)
{
	static void (*const printers[])(const struct printing *) = {
		[FORMAT_TABLE] = print_table,
		[FORMAT_CSV] = print_csv,
		[FORMAT_JSON] = print_json,
	};
	struct listing listing = { 0 };

	listing_build(&listing, frame, view);
	printers[monitor->options->format](&(struct printing){
		out, frame, &listing, view, first, monitor->findings.diagnosis.headline });
	listing_done(&listing);
	return fflush(out) || ferror(out) ? errno : 0;
}

void print_totals(const struct monitor *monitor, const struct frame *frame,
		  const struct view_options *view)
{
	print_frame(monitor, frame, view, true, stdout);
}

static void print_frames(struct monitor *monitor, FILE *out)
{
	struct options *options = monitor->options;
	bool only_last = options->view.totals;
	bool last = false;
	int cause = 0;

	options->view.hide_idle = !options->idle;
	while (!last && !cause) {
		enum wakening wakening = await_frame(monitor, out);

		if (wakening == TOLD_TO_STOP && !only_last)
			break;
		const struct frame *frame = monitor_frame(monitor);

		monitor->frames++;
		last = wakening != FRAME_IS_DUE || monitor_is_over(monitor);
		if (last || !only_last)
			cause = print_frame(monitor, frame, &options->view,
					    only_last || monitor->frames == 1, out);
		/* A CSV file has one header, and totals one set of columns. */
		struct plan *plan = last || only_last || options->format == FORMAT_CSV
					    ? NULL
					    : monitor_review(monitor, frame);

		if (plan)
			plan_free(monitor_swap_plan(monitor, plan));
	}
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
	monitor->wants.memory = true; /* an automatic screen may come to show it */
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
		if (monitor_attaches_late(monitor))
			monitor_restart_interval(
				monitor); /* attaches to what the first look saw running */
		if (!monitor->child.pid && live_engine(monitor->source)->engine == ENGINE_TASK)
			monitor_restart_interval(monitor);
		print_frames(monitor, out);
		status = finish_output(out, path ? path : "standard output", EXIT_SUCCESS);
	}
	if (out != stdout)
		fclose(out);
	return status;
}
