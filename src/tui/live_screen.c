/* The live screen: a sink that draws the monitor's frames, and carries out what the keys ask. */
#include <errno.h>
#include <signal.h>
#include <sys/param.h>

#include "config/values.h"
#include "pipeline/printer.h"
#include "tui/rewind.h"
#include "tui/sampling.h"
#include "tui/screens.h"
#include "tui/terminal.h"
#include "tui/tui.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

/* New columns come with numbers at once, from an interval too short to feel like a wait. */
#define FIRST_INTERVAL_OF_A_PLAN (100 * NS_PER_MS)
#define FINDINGS_PAUSE (2 * NS_PER_S)
#define SECOND_INTERVAL (300 * NS_PER_MS)

struct session {
	struct sink sink;
	struct monitor *monitor;
	int keyboard;
	struct tui *tui;
	struct tui_context context;
	struct rewind rewind;
	struct sampling sampling;
	bool delay_chosen; /* by the user, so a reload leaves it */
	bool hides_frame;  /* the next one has no numbers yet, and is not drawn */
	bool over;
};

static bool is_rewound(const struct session *session)
{
	return session->context.timeline.showing == SHOWING_HISTORY;
}

static void update_context(struct session *session)
{
	const struct monitor *monitor = session->monitor;
	const struct recorded_tick *past = session->rewind.playback.source.recorded;
	const char *shown = past ? past->plan->screen : monitor->plan->screen;
	struct tui_context *context = &session->context;

	tui_forget_screens(context);
	if (monitor->options->events)
		*vec_push(&context->screens) = xstrdup("events");
	vec_each(screen, &monitor->config->screens) {
		if (shown && !strcmp(shown, screen->section->name))
			context->screen = context->screens.len;
		*vec_push(&context->screens) = xstrdup(screen->section->name);
	}
	context->delay = ns_to_seconds(past ? past->about->delay_ns : monitor->wants.interval_ns);
}

/* Tells the source what is on show, and fetches what that newly needs. */
static void follow_focus(struct session *session, bool describe)
{
	struct monitor *monitor = session->monitor;
	struct collector_wants *wants = &monitor->wants;
	struct collector_wants before = *wants;
	struct tui_focus focus = tui_focus(session->tui);
	const refs *columns = &monitor->plan->columns[SCOPE_TASK];
	enum totals_kind totals_before = monitor->pipeline.model_options.totals;

	wants->view = focus.view->scope;
	wants->inspected = focus.inspected;
	wants->all_cgroups = refs_hold(columns, field_ref(FIELD_CGROUP)) || *focus.view->cgroup;
	wants->memory =
		refs_hold(columns, field_ref(FIELD_RSS)) || text_iequal(focus.view->sort, "rss");
	wants->cgroups = focus.view->cgroups;
	monitor->pipeline.model_options.totals = focus.view->totals;
	if (wants->view == SCOPE_TASK && !wants->cgroups) {
		wants->all_threads = focus.view->threads;
		wants->all_cmdlines = focus.searching || focus.view->full_command ||
				      *focus.view->filter ||
				      refs_hold(columns, field_ref(FIELD_CMDLINE));
		/* A user chosen on the screen is only a filter: counting goes on for the others. */
		wants->one_user &= focus.view->one_user && focus.view->user == wants->user;
	}
	wants->shown.len = 0;
	for (size_t i = 0; i < focus.shown_count; i++)
		if (focus.shown[i].row->task)
			*vec_push(&wants->shown) = focus.shown[i].row->task->info.pid;
	if (describe &&
	    (wants->all_threads > before.all_threads || wants->inspected != before.inspected ||
	     wants->all_cmdlines > before.all_cmdlines || wants->all_cgroups > before.all_cgroups ||
	     wants->memory > before.memory || focus.view->totals != totals_before))
		monitor_describe(monitor);
}

static void show_findings(struct session *session)
{
	struct findings *findings = &session->monitor->findings;
	struct tui_context *context = &session->context;
	bool brief = findings->examination.count == EXAMINED_BRIEFLY;

	if (tui_focus(session->tui).on_counters) {
		if (brief || now_ns() > findings->examined_at + FINDINGS_PAUSE)
			findings_refresh(findings, session->monitor->collector, false);
		findings_page(findings, session->monitor->collector, &context->counters);
	}
	text_copy(context->notice, sizeof(context->notice), findings->diagnosis.headline);
	text_copy(context->machine, sizeof(context->machine),
		  findings->diagnosis.platform->is_virtual ? findings->diagnosis.platform->name
							   : "");
}

static void draw(struct session *session)
{
	struct tui_focus focus = tui_focus(session->tui);

	if (is_rewound(session))
		playback_describe(&session->rewind.playback);
	else
		show_findings(session);
	sampling_follow(&session->sampling, focus.sampling, focus.paused);
	tui_draw(session->tui);
}

static bool on_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct session *session = CONTAINER_OF(sink, struct session, sink);

	if (is_rewound(session))
		tui_note_live_frame(session->tui, pipeline->frame, pipeline->latest.new_plan);
	else
		tui_take_frame(session->tui, pipeline->frame, pipeline->latest.new_plan);
	if (!session->hides_frame && !session->over)
		draw(session);
	session->hides_frame = false;
	return true;
}

static void switch_plan(struct session *session, struct plan *plan)
{
	struct monitor *monitor = session->monitor;

	monitor_set_plan(monitor, plan);
	tui_relist(session->tui);
	follow_focus(session, false);
	update_context(session);
	monitor_idle(monitor, MIN(FIRST_INTERVAL_OF_A_PLAN, monitor->wants.interval_ns));
	pipeline_step(&monitor->pipeline);
}

static void choose_screen(struct session *session, size_t index)
{
	struct monitor *monitor = session->monitor;
	const char *name =
		monitor->options->events && !index ? NULL : session->context.screens.items[index];
	struct error error;

	*monitor->options->view.sort = '\0'; /* the column that -o added stays with its screen */
	struct plan *plan = monitor_plan(monitor, monitor->config, name, &error);

	if (!plan) {
		tui_say(session->tui, true, "%s", error.text);
		return;
	}
	const char *help =
		name ? section_text(config_screen(monitor->config, name, &error)->section, KEY_HELP)
		     : NULL;

	monitor->automatic = false;
	tui_say(session->tui, false, "%s", help ? help : "");
	rewind_stop(&session->rewind);
	switch_plan(session, plan);
}

static void reload(struct session *session)
{
	struct monitor *monitor = session->monitor;
	const char *screen = monitor->plan->screen;
	struct error error;
	struct config *config = config_load(monitor->options->config, &error);

	if (config && screen && !config_screen(config, screen, &error))
		screen = "software";
	struct plan *plan = config ? monitor_plan(monitor, config, screen, &error) : NULL;

	if (!plan) {
		tui_say(session->tui, true, "%s. The old configuration stays in force.",
			error.text);
		config_free(config);
		return;
	}
	config_free(monitor->config);
	monitor->config = config;
	if (!session->delay_chosen)
		monitor_set_delay(monitor, config->delay);
	tui_say(session->tui, false, "Configuration reloaded.");
	rewind_set_budget(&session->rewind, config->history_bytes);
	switch_plan(session, plan);
}

static void change_delay(struct session *session, const char *text)
{
	struct monitor *monitor = session->monitor;
	struct error error;
	double seconds;

	if (!parse_delay(text, &seconds, &error)) {
		tui_say(session->tui, true, "%s", error.text);
		return;
	}
	monitor->source.due -= monitor->wants.interval_ns;
	monitor_set_delay(monitor, seconds);
	monitor->source.due += monitor->wants.interval_ns;
	session->delay_chosen = true;
	update_context(session);
}

static void send_signal(struct session *session, const struct request *request)
{
	int error =
		proc_signal(request->signal.pid, request->signal.start_ns, request->signal.number);

	if (error)
		tui_say(session->tui, true, "Cannot signal %d: %s.", request->signal.pid,
			strerror(error));
	else
		tui_say(session->tui, false, "Sent signal %d to %d.", request->signal.number,
			request->signal.pid);
}

static void carry_out(struct session *session, const struct request *request)
{
	switch (request->kind) {
	case REQUEST_QUIT:
		session->monitor->stops_command = true;
		session->over = true;
		break;
	case REQUEST_RELOAD:
		reload(session);
		break;
	case REQUEST_SCREEN:
		choose_screen(session, request->screen);
		break;
	case REQUEST_DELAY:
		change_delay(session, request->delay);
		break;
	case REQUEST_SIGNAL:
		send_signal(session, request);
		break;
	case REQUEST_TRAVEL:
		rewind_travel(&session->rewind, request);
		break;
	case REQUEST_OUTPUT:
		if (session->monitor->child.pid)
			tui_show_page(session->tui, "Output",
				      capture_page(&session->monitor->capture));
		break;
	default:
		break;
	}
}

/* Cgroups are counted only while they are shown, so their first numbers take a moment. */
static void bring_in_cgroups(struct session *session)
{
	struct monitor *monitor = session->monitor;

	if (collector_engine(monitor->collector)->engine == ENGINE_TASK) {
		session->hides_frame = true;
		pipeline_step(&monitor->pipeline);
		monitor_idle(monitor, FIRST_INTERVAL_OF_A_PLAN);
	}
	pipeline_step(&monitor->pipeline);
}

static void take_input(struct session *session)
{
	struct request request;

	while (!session->over && (request = tui_read_input(session->tui)).kind != REQUEST_NONE) {
		bool had_cgroups = session->monitor->wants.cgroups;

		carry_out(session, &request);
		follow_focus(session, true);
		if (session->monitor->wants.cgroups && !had_cgroups)
			bring_in_cgroups(session);
		tui_relist(session->tui);
	}
}

static void take_output(struct session *session)
{
	capture_drain(&session->monitor->capture);
	if (session->monitor->capture.stalled)
		tui_say(session->tui, true,
			"No room for the command's output in TMPDIR, so it is waiting.");
}

enum {
	FD_KEYBOARD,
	FD_COMMAND_OUTPUT,
	FD_SAMPLES
};

static uint64_t prepare(struct sink *sink, struct pollfd *fds)
{
	struct session *session = CONTAINER_OF(sink, struct session, sink);
	struct monitor *monitor = session->monitor;
	struct plan *plan = monitor_review(monitor);
	bool paused = tui_focus(session->tui).paused;

	if (plan)
		switch_plan(session, plan);
	fds[FD_KEYBOARD] = (struct pollfd){ .fd = session->keyboard, .events = POLLIN };
	if (!monitor->capture.stalled)
		fds[FD_COMMAND_OUTPUT] =
			(struct pollfd){ .fd = monitor->capture.from, .events = POLLIN };
	if (!paused)
		fds[FD_SAMPLES] =
			(struct pollfd){ .fd = sampling_fd(&session->sampling), .events = POLLIN };
	return paused ? NEVER : rewind_due(&session->rewind);
}

static enum action on_wake(struct sink *sink, const struct pollfd *fds, struct signals signals)
{
	struct session *session = CONTAINER_OF(sink, struct session, sink);
	struct monitor *monitor = session->monitor;
	bool was_rewound = is_rewound(session);

	if (keyboard_is_gone(&fds[FD_KEYBOARD]))
		child_signal_all(&monitor->child, SIGHUP);
	session->over = !terminal_handle_signals(signals, &fds[FD_KEYBOARD]);
	if (!session->over && fds[FD_COMMAND_OUTPUT].revents)
		take_output(session);
	if (!session->over && fds[FD_KEYBOARD].revents)
		take_input(session);
	if (session->over)
		return ACTION_STOP;
	bool moved = rewind_advance(&session->rewind);

	if (was_rewound || is_rewound(session))
		update_context(session);
	monitor->pipeline.paused = tui_focus(session->tui).paused;
	if (!monitor->pipeline.paused && now_ns() >= monitor->source.due) {
		follow_focus(session, false); /* the frame that is about to come will be drawn */
		if (monitor->capture.stalled)
			take_output(session);
	} else if (moved || fds[FD_KEYBOARD].revents || fds[FD_SAMPLES].revents ||
		   signals.resized || signals.suspend) {
		draw(session);
	}
	return ACTION_CONTINUE;
}

static void run_screen(struct session *session)
{
	struct monitor *monitor = session->monitor;

	pipeline_add_sink(&monitor->pipeline, &session->rewind.sink);
	pipeline_add_sink(&monitor->pipeline, &session->sink);
	pipeline_step(&monitor->pipeline);
	/* That frame only found the tasks to attach to, so real counts should follow it soon. */
	if (monitor_attaches_late(monitor)) {
		monitor_restart_interval(monitor);
		tui_relist(session->tui);
	}
	if (!monitor->options->frames)
		monitor->source.due = MIN(monitor->source.due, now_ns() + SECOND_INTERVAL);
	pipeline_run(&monitor->pipeline);
}

static struct capture *capture_to_rescue;

static void rescue(void)
{
	terminal_rescue();
	capture_close(capture_to_rescue);
}

int monitor_on_screen(struct monitor *monitor, int keyboard)
{
	static const struct sink_ops ops = { .prepare = prepare,
					     .on_wake = on_wake,
					     .on_frame = on_frame };
	struct session session = { .sink.ops = &ops,
				   .monitor = monitor,
				   .keyboard = keyboard,
				   .delay_chosen = monitor->options->delay > 0 };
	struct error error;

	capture_to_rescue = &monitor->capture;
	signals_catch_for_screen(rescue, terminal_restore_modes);
	alloc_share_one_heap();
	if (!terminal_open(keyboard, &error))
		return report(&error, EXIT_FAILURE);
	text_copy(session.context.watching, sizeof(session.context.watching),
		  monitor->about.watching);
	update_context(&session);
	session.tui = tui_new(&session.context, &monitor->options->view);
	rewind_init(&session.rewind, monitor, session.tui, &session.context);
	session.sampling = (struct sampling){ monitor, &session.context.sampling };
	follow_focus(&session, false);
	int status = monitor_start(monitor, &error);

	if (!status)
		run_screen(&session);
	sampling_stop(&session.sampling);
	terminal_close();
	capture_replay(&monitor->capture);
	if (!status && tui_focus(session.tui).view->totals)
		print_table_frame(monitor->pipeline.frame, tui_focus(session.tui).view,
				  monitor->findings.diagnosis.headline);
	rewind_done(&session.rewind);
	tui_free(session.tui);
	page_done(&session.context.counters);
	tui_forget_screens(&session.context);
	return status ? report(&error, status) : 0;
}
