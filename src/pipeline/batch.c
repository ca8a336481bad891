/* The loop that prints frames, records them, or both. */
#include "cli/cli.h"
#include "pipeline/monitor.h"
#include "pipeline/printer.h"
#include "pipeline/record_file.h"
#include "util/clock.h"

enum wakening {
	FRAME_IS_DUE,
	COMMAND_ENDED,
	TOLD_TO_STOP
};

/* Either of the two may be NULL. */
struct outlets {
	struct printer *printer;
	struct record_file *file;
};

static enum wakening await_frame(struct monitor *monitor, struct outlets outlets)
{
	for (;;) {
		/* With no events asked for, poll reports only a reader that has left. */
		struct pollfd readers[] = {
			{ .fd = outlets.printer ? fileno(outlets.printer->out) : -1 },
			{ .fd = outlets.file ? outlets.file->fd : -1 },
		};
		struct signals signals =
			monitor_wait(monitor, readers, ARRAY_LEN(readers), monitor->due);

		if (signals.child && child_has_ended(&monitor->child))
			return COMMAND_ENDED;
		/* A command gets the signal too, and its end brings the last frame. */
		if (readers[0].revents || readers[1].revents ||
		    (signals.ending && !monitor->child.pid))
			return TOLD_TO_STOP;
		if (now_ns() >= monitor->due)
			return FRAME_IS_DUE;
	}
}

static void take_frames(struct monitor *monitor, struct outlets outlets)
{
	struct options *options = monitor->options;
	bool only_last = options->view.totals;
	bool last = false, sound = true;

	options->view.hide_idle = !options->idle;
	while (!last && sound) {
		enum wakening wakening = await_frame(monitor, outlets);

		if (wakening == TOLD_TO_STOP && !only_last)
			break;
		const struct frame *frame = monitor_frame(monitor);

		monitor->frames++;
		last = wakening != FRAME_IS_DUE || monitor_is_over(monitor);
		if (outlets.file)
			sound = record_file_add(
				outlets.file,
				monitor_record(monitor, outlets.file->recorder, frame));
		if (sound && outlets.printer && (last || !only_last))
			sound = printer_print(outlets.printer, frame, &options->view,
					      monitor->findings.diagnosis.headline);
		/* A CSV file has one header, and totals one set of columns. */
		struct plan *plan = last || only_last || options->format == FORMAT_CSV
					    ? NULL
					    : monitor_review(monitor, frame);

		if (plan)
			plan_free(monitor_swap_plan(monitor, plan));
	}
}

/* A replay may ask for any field. */
static void want_fields(struct monitor *monitor, bool recording)
{
	const struct options *options = monitor->options;
	const refs *columns = &monitor->plan->columns[SCOPE_TASK];

	monitor->wants.all_shown = options->idle;
	monitor->wants.memory = true; /* an automatic screen may come to show it */
	monitor->wants.all_cmdlines =
		recording || (options->idle && (options->format == FORMAT_JSON ||
						refs_hold(columns, field_ref(FIELD_CMDLINE))));
	monitor->wants.all_cgroups = recording || refs_hold(columns, field_ref(FIELD_CGROUP));
}

static int run(struct monitor *monitor, struct outlets outlets)
{
	struct error error;

	want_fields(monitor, outlets.file);
	int status = monitor_start(monitor, &error);

	if (!status && outlets.file && !record_file_begin(outlets.file, &error))
		status = EXIT_FAILURE;
	if (status)
		return report(&error, status);
	if (outlets.printer)
		printer_begin(outlets.printer);
	/* This engine has them for nothing, where the other would take counters from the tasks. */
	if (outlets.file && live_engine(monitor->source)->engine == ENGINE_SWITCH &&
	    targets_are_all(&monitor->options->targets))
		monitor->wants.cgroups = true;
	monitor_settle(monitor);
	take_frames(monitor, outlets);
	return EXIT_SUCCESS;
}

int run_batch(struct monitor *monitor, struct record_file *file)
{
	struct printer printer;
	struct error error;

	if (file && !monitor->options->batch)
		return run(monitor, (struct outlets){ NULL, file });
	if (!printer_open(&printer, monitor->options, file ? file->guarded_fd : -1, &error))
		return report(&error, EXIT_FAILURE);
	return printer_close(&printer, run(monitor, (struct outlets){ &printer, file }));
}
