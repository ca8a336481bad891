/* The loop behind the screen. */
#include <errno.h>
#include <signal.h>
#include <sys/param.h>

#include "cli/cli.h"
#include "config/values.h"
#include "pipeline/monitor.h"
#include "pipeline/printer.h"
#include "tui/rewind.h"
#include "tui/sampling.h"
#include "tui/terminal.h"
#include "tui/tui.h"
#include "util/clock.h"
#include "util/text.h"

/* New columns come with numbers at once, from an interval too short to feel like a wait. */
#define FIRST_INTERVAL_OF_A_PLAN (100 * NS_PER_MS)
#define FINDINGS_PAUSE (2 * NS_PER_S)
#define SECOND_INTERVAL (300 * NS_PER_MS)

struct session {
	struct monitor *monitor;
	struct tui *tui;
	struct tui_context context;
	const struct frame *frame; /* the latest live one */
	struct rewind rewind;
	struct sampling sampling;
	bool delay_chosen; /* by the user, so a reload leaves it */
	bool over;
};

static bool is_rewound(const struct session *session)
{
	return session->context.timeline.showing == SHOWING_HISTORY;
}

static void update_context(struct session *session)
{
	const struct monitor *monitor = session->monitor;
	const struct recorded_tick *past = session->rewind.playback.player.recorded;
	const char *shown = past ? past->plan->screen : monitor->plan->screen;
	struct tui_context *context = &session->context;

	tui_forget_screens(context);
	context->screen = 0;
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
	enum totals_kind totals_before = monitor->model_options.totals;

	wants->view = focus.view->scope;
	wants->inspected = focus.inspected;
	wants->all_cgroups = refs_hold(columns, field_ref(FIELD_CGROUP)) || *focus.view->cgroup;
	wants->memory =
		refs_hold(columns, field_ref(FIELD_RSS)) || text_iequal(focus.view->sort, "rss");
	wants->cgroups = focus.view->cgroups;
	monitor->model_options.totals = focus.view->totals;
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
	     wants->memory > before.memory || focus.view->totals != totals_before)) {
		monitor->source->ops->describe(monitor->source, &monitor->tick);
		model_describe(monitor->model, &monitor->tick);
	}
}

static void show_findings(struct session *session)
{
	struct findings *findings = &session->monitor->findings;
	struct tui_context *context = &session->context;
	bool brief = findings->examination.count == EXAMINED_BRIEFLY;

	if (tui_focus(session->tui).on_counters) {
		if (brief || now_ns() > findings->examined_at + FINDINGS_PAUSE)
			findings_refresh(findings, session->monitor->source, false);
		findings_page(findings, session->monitor->source, &context->counters);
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

static void take_frame(struct session *session, bool new_plan)
{
	session->frame = monitor_frame(session->monitor);
	rewind_keep(&session->rewind, session->frame, new_plan);
}

static void show_frame(struct session *session, bool new_plan)
{
	take_frame(session, new_plan);
	draw(session);
}

static void switch_plan(struct session *session, struct plan *plan)
{
	struct monitor *monitor = session->monitor;
	struct plan *old = monitor_swap_plan(monitor, plan);

	tui_relist(session->tui);
	follow_focus(session, false);
	update_context(session);
	monitor_idle(monitor, MIN(FIRST_INTERVAL_OF_A_PLAN, monitor->wants.interval_ns));
	show_frame(session, true);
	plan_free(old);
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
	monitor->due -= monitor->wants.interval_ns;
	monitor_set_delay(monitor, seconds);
	monitor->due += monitor->wants.interval_ns;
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

	if (live_engine(monitor->source)->engine == ENGINE_TASK) {
		take_frame(session, false);
		monitor_idle(monitor, FIRST_INTERVAL_OF_A_PLAN);
	}
	show_frame(session, false);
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

static void step(struct session *session, int input)
{
	struct monitor *monitor = session->monitor;
	bool paused = tui_focus(session->tui).paused;
	struct pollfd fds[] = { { input, POLLIN, 0 },
				{ monitor->capture.stalled ? -1 : monitor->capture.from, POLLIN,
				  0 },
				{ paused ? -1 : sampling_fd(&session->sampling), POLLIN, 0 } };
	struct signals signals =
		monitor_wait(monitor, fds, ARRAY_LEN(fds),
			     paused ? NEVER : MIN(monitor->due, rewind_due(&session->rewind)));
	bool was_rewound = is_rewound(session);
	bool command_ended = signals.child && child_has_ended(&monitor->child);

	/* After a hang-up that brought no signal, reading would spin. */
	if (fds[0].revents & (POLLHUP | POLLERR | POLLNVAL))
		child_signal_all(&monitor->child, SIGHUP);
	session->over = signals.ending || fds[0].revents & (POLLHUP | POLLERR | POLLNVAL);
	if (session->over)
		return;
	screen_follow_signals(signals);
	if (fds[1].revents)
		take_output(session);
	if (fds[0].revents)
		take_input(session);
	if (session->over)
		return;
	bool moved = rewind_advance(&session->rewind);

	if (was_rewound || is_rewound(session))
		update_context(session);
	if (command_ended || (!tui_focus(session->tui).paused && now_ns() >= monitor->due)) {
		follow_focus(session, false);
		show_frame(session, false);
		monitor->frames++;
		session->over = command_ended || monitor_is_over(monitor);
		if (monitor->capture.stalled)
			take_output(session);
		struct plan *plan = session->over ? NULL : monitor_review(monitor, session->frame);

		if (plan)
			switch_plan(session, plan);
	} else if (moved || fds[0].revents || fds[2].revents || signals.resized ||
		   signals.suspend) {
		draw(session);
	}
}

static void run_screen(struct session *session, int input)
{
	struct monitor *monitor = session->monitor;

	show_frame(session, true);
	/* The first look only found what to attach to; real counts should not be long behind it. */
	if (monitor_attaches_late(monitor)) {
		monitor_restart_interval(monitor);
		tui_relist(session->tui);
	}
	if (!monitor->options->frames)
		monitor->due = MIN(monitor->due, now_ns() + SECOND_INTERVAL);
	while (!session->over)
		step(session, input);
}

static struct capture *capture_to_rescue;

static void rescue(void)
{
	terminal_rescue();
	capture_close(capture_to_rescue);
}

int run_interactive(struct monitor *monitor, int input)
{
	struct session session = { monitor, .delay_chosen = monitor->options->delay > 0 };
	struct error error;

	capture_to_rescue = &monitor->capture;
	signals_catch_for_screen(rescue, terminal_restore_modes);
	alloc_share_one_heap();
	if (!terminal_open(input, &error))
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
		run_screen(&session, input);
	sampling_stop(&session.sampling);
	terminal_close();
	capture_replay(&monitor->capture);
	if (!status && tui_focus(session.tui).view->totals)
		print_table_frame(session.frame, tui_focus(session.tui).view,
				  monitor->findings.diagnosis.headline);
	rewind_done(&session.rewind);
	tui_free(session.tui);
	page_done(&session.context.counters);
	tui_forget_screens(&session.context);
	return status ? report(&error, status) : 0;
}
