/* The live screen is a sink that draws the monitor's frames and handles the user's requests. */
#include <errno.h>
#include <signal.h>
#include <sys/param.h>

#include "config/topdown.h"
#include "config/values.h"
#include "model/memory_rule.h"
#include "pipeline/catalog.h"
#include "pipeline/offers.h"
#include "pipeline/printer.h"
#include "tui/remembered.h"
#include "tui/rewind.h"
#include "tui/sampling.h"
#include "tui/screen_edits.h"
#include "tui/screens.h"
#include "tui/task_control.h"
#include "tui/terminal.h"
#include "tui/topdown_counting.h"
#include "tui/tui.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

/* A new plan's first interval is short, so that its columns have numbers almost at once. */
#define FIRST_INTERVAL_OF_A_PLAN (100 * NS_PER_MS)
#define FINDINGS_REFRESH_INTERVAL (2 * NS_PER_S)
#define SECOND_INTERVAL (300 * NS_PER_MS)
#define WRITER_CHECK_INTERVAL (50 * NS_PER_MS)

struct live_screen {
	struct sink sink;
	struct monitor *monitor;
	int keyboard;
	struct tui *tui;
	struct tui_context context;
	struct offers offers;
	struct remembered remembered;
	struct rewind rewind;
	struct sampling sampling;
	struct topdown_counting topdown;
	bool delay_chosen;   /* The user set the interval, so a reload keeps it. */
	bool skip_next_draw; /* The next frame has no numbers yet, so it is not drawn. */
	bool screens_edited; /* in Setup, since the plan was made */
	bool pause_rewound;  /* The user only paused, and rewind is holding the frame. */
	bool closing;
};

static bool is_rewound(const struct live_screen *ui)
{
	return ui->context.timeline.showing == SHOWING_HISTORY;
}

static void update_context(struct live_screen *ui)
{
	const struct monitor *monitor = ui->monitor;
	const struct recorded_tick *past = ui->rewind.playback.source.recorded;
	const char *shown = past ? past->plan->screen : monitor->plan->screen;
	struct tui_context *context = &ui->context;

	tui_forget_screens(context);
	if (monitor->options->events)
		*vec_push(&context->screens) = xstrdup("events");
	vec_each(screen, &monitor->config->screens) {
		if (shown && !strcmp(shown, screen->section->name))
			context->screen = context->screens.len;
		*vec_push(&context->screens) = xstrdup(screen->section->name);
	}
	vec_extend(&context->hidden, monitor->options->events != NULL);
	vec_each(hidden, &ui->offers.hidden)
		*vec_push(&context->hidden) = *hidden;
	context->delay = ns_to_seconds(past ? past->about->delay_ns : monitor->wants.interval_ns);
}

/* Tells the collector what is shown. With `describe`, it reads any missing details at once. */
static void apply_focus(struct live_screen *ui, bool describe)
{
	struct monitor *monitor = ui->monitor;
	struct collector_wants *wants = &monitor->wants;
	struct collector_wants before = *wants;
	struct tui_focus focus = tui_focus(ui->tui);
	const refs *columns = &monitor->plan->columns[SCOPE_TASK];
	enum totals_kind totals_before = monitor->pipeline.model_options.totals;

	wants->view = focus.view->scope;
	wants->inspected = focus.inspected;
	wants->inspects_cpu = focus.inspected_cpu;
	wants->inspected_cpu = focus.inspected_cpu ? focus.inspected_cpu->cpu : 0;
	wants->all_cgroups = refs_hold(columns, field_ref(FIELD_CGROUP)) || *focus.view->cgroup;
	wants->fields = fields_in_use(columns, focus.view->sort);
	if (focus.inspected)
		wants->fields |= fields_in_use(&monitor->plan->columns[COLUMNS_OF_THREADS], "");
	wants->memory = wants->fields & (FIELD_BIT(FIELD_RSS) | FIELD_BIT(FIELD_MEMORY_SHARE)) ||
			plan_judges_memory(monitor->plan);
	wants->cgroups = focus.view->cgroups || monitor_judges_cgroups(monitor);
	monitor->pipeline.model_options.totals = focus.view->totals;
	if (wants->view == SCOPE_TASK && !focus.view->cgroups) {
		wants->all_threads = focus.view->threads;
		wants->all_cmdlines = focus.searching || focus.view->full_command ||
				      *focus.view->filter ||
				      refs_hold(columns, field_ref(FIELD_CMDLINE));
		/* A user chosen on the screen is only a filter: counting goes on for the others. */
		wants->one_user &= focus.view->one_user && focus.view->user == wants->user;
	}
	wants->shown.len = wants->shown_tasks.len = 0;
	wants->lacks_cmdlines = false;
	for (size_t i = 0; i < focus.shown_count; i++) {
		const struct task *task = focus.shown[i].row->task;

		if (!task)
			continue;
		*vec_push(&wants->shown) = task->info.pid;
		*vec_push(&wants->shown_tasks) = task->info.id;
		wants->lacks_cmdlines |= !task->process->info.cmdline && !task->info.kernel_thread;
	}
	if (describe &&
	    (wants->all_threads > before.all_threads || wants->inspected != before.inspected ||
	     wants->inspects_cpu > before.inspects_cpu ||
	     wants->all_cmdlines > before.all_cmdlines || wants->all_cgroups > before.all_cgroups ||
	     wants->fields & ~before.fields || focus.view->totals != totals_before))
		monitor_describe(monitor);
}

static void show_findings(struct live_screen *ui)
{
	struct findings *findings = &ui->monitor->findings;
	struct tui_context *context = &ui->context;
	bool brief = findings->examination.count == EXAMINED_BRIEFLY;

	if (tui_focus(ui->tui).on_counters) {
		if (brief || now_ns() > findings->examined_at + FINDINGS_REFRESH_INTERVAL)
			findings_refresh(findings, ui->monitor->collector, false);
		findings_page(findings, ui->monitor->collector, &context->counters);
	}
	text_copy(context->notice, sizeof(context->notice), findings->diagnosis.headline);
	text_copy(context->machine, sizeof(context->machine),
		  findings->diagnosis.platform->is_virtual ? findings->diagnosis.platform->name
							   : "");
}

static void draw(struct live_screen *ui)
{
	struct tui_focus focus = tui_focus(ui->tui);

	if (offers_review(&ui->offers, ui->monitor))
		update_context(ui);
	if (is_rewound(ui))
		playback_describe(&ui->rewind.playback);
	else
		show_findings(ui);
	sampling_update(&ui->sampling, focus.sampling, focus.paused);
	tui_draw(ui->tui);
}

static void note_alerts(struct live_screen *ui, const struct frame *frame)
{
	struct alert_log *log = &ui->context.alerts;
	struct error *trouble = &ui->monitor->actions.trouble;

	alert_log_add(log, &frame->fired, 0);
	log->rules = frame->plan->rules.len;
	if (!*trouble->text)
		return;
	log->trouble = *trouble;
	tui_say(ui->tui, true, "Alert %s.", trouble->text);
	*trouble->text = '\0';
}

static bool on_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct live_screen *ui = CONTAINER_OF(sink, struct live_screen, sink);

	note_alerts(ui, pipeline->frame);
	if (is_rewound(ui))
		tui_note_live_frame(ui->tui, pipeline->frame, pipeline->latest.new_plan);
	else
		tui_take_frame(ui->tui, pipeline->frame, pipeline->latest.new_plan);
	if (!ui->skip_next_draw && !ui->closing)
		draw(ui);
	ui->skip_next_draw = false;
	return true;
}

static void switch_plan(struct live_screen *ui, struct plan *plan)
{
	struct monitor *monitor = ui->monitor;

	monitor_set_plan(monitor, plan);
	tui_relist(ui->tui);
	apply_focus(ui, false);
	update_context(ui);
	monitor_idle(monitor, MIN(FIRST_INTERVAL_OF_A_PLAN, monitor->wants.interval_ns));
	pipeline_step(&monitor->pipeline);
}

/* Gives whether the plan has changed. Its first frame may open further nodes. */
static bool count_open_nodes(struct live_screen *ui)
{
	struct error error;

	if (!ui->topdown.tree && !tui_focus(ui->tui).topdown)
		return false;
	if (!ui->topdown.tree) {
		ui->context.topdown = ui->topdown.tree = topdown_deepest(ui->monitor->config);
		tui_relist(ui->tui);
		draw(ui);
	}
	struct plan *plan = topdown_counting_plan(&ui->topdown, ui->monitor,
						  tui_focus(ui->tui).topdown, &error);

	if (!plan && *error.text) {
		tui_say(ui->tui, true, "%s", error.text);
		draw(ui);
	}
	if (!plan)
		return false;
	ui->monitor->wants.keeps_engine = true;
	switch_plan(ui, plan);
	ui->monitor->wants.keeps_engine = false;
	return true;
}

static void choose_screen(struct live_screen *ui, size_t index)
{
	struct monitor *monitor = ui->monitor;
	const char *name =
		monitor->options->events && !index ? NULL : ui->context.screens.items[index];
	struct error error;

	*monitor->options->view.sort = '\0'; /* A column from -o stays with its screen. */
	struct plan *plan = monitor_plan(monitor, monitor->config, name, &error);

	if (!plan) {
		tui_say(ui->tui, true, "%s", error.text);
		return;
	}
	const char *help =
		name ? section_text(config_screen(monitor->config, name, &error)->section, KEY_HELP)
		     : NULL;

	monitor->automatic = false;
	if (name)
		saved_set(&monitor->saved, monitor->config, KEY_SCREEN, name);
	tui_say(ui->tui, false, "%s", help ? help : "");
	rewind_stop(&ui->rewind);
	switch_plan(ui, plan);
}

static void show_warning(struct live_screen *ui)
{
	const string_list *warnings = &ui->monitor->config->warnings;

	if (warnings->len)
		tui_say(ui->tui, true, "%s%s", warnings->items[0],
			warnings->len > 1 ? ". `ptop config --check` has more." : "");
}

static void reload(struct live_screen *ui)
{
	struct monitor *monitor = ui->monitor;
	const char *screen = monitor->plan->screen;
	struct error error;
	struct config *config = config_load(monitor->options->config, &error);

	if (config)
		saved_apply(&monitor->saved, config);
	if (config && screen && !config_screen(config, screen, &error))
		screen = "software";
	struct plan *plan = config ? monitor_plan(monitor, config, screen, &error) : NULL;

	if (!plan) {
		tui_say(ui->tui, true, "%s. The old configuration stays in force.", error.text);
		config_free(config);
		return;
	}
	config_free(monitor->config);
	monitor->config = config;
	offers_done(&ui->offers);
	if (!ui->delay_chosen)
		monitor_set_delay(monitor, config->delay);
	tui_say(ui->tui, false, "Configuration reloaded.");
	show_warning(ui);
	remembered_reload(&ui->remembered);
	rewind_set_budget(&ui->rewind, config->history_bytes);
	/* A new rule must not judge the sizes that sleeping processes had long ago. */
	if (!monitor->wants.memory && plan_judges_memory(plan)) {
		monitor->wants.memory = true;
		monitor_describe(monitor);
	}
	switch_plan(ui, plan);
}

/* Counting changes only now, since each new plan restarts the interval and the totals. */
static void close_setup(struct live_screen *ui, const char *screen)
{
	struct monitor *monitor = ui->monitor;
	const char *shown = monitor->plan->screen;
	struct error error;

	tui_show_setup(ui->tui, false);
	catalog_free(ui->context.catalog);
	ui->context.catalog = NULL;
	if (screen && (!shown || strcmp(screen, shown) != 0)) {
		for (size_t i = 0; i < monitor->config->screens.len; i++)
			if (monitor->config->screens.items[i].section->name == screen)
				choose_screen(ui, i + !!monitor->options->events);
	} else if (screen && ui->screens_edited) {
		struct plan *plan = monitor_plan(monitor, monitor->config, screen, &error);

		rewind_stop(&ui->rewind);
		if (plan)
			switch_plan(ui, plan);
	}
	ui->screens_edited = false;
}

static void handle_setup(struct live_screen *ui, const struct setup_request *request)
{
	struct error error;

	if (request->step == SETUP_OPEN) {
		ui->context.catalog = catalog_new(ui->monitor->config, ui->monitor->collector);
		tui_show_setup(ui->tui, true);
	} else if (request->step == SETUP_CLOSE) {
		close_setup(ui, request->screen);
	} else if (screen_edit(ui->monitor, request, &error)) {
		ui->screens_edited = true;
		offers_done(&ui->offers);
		offers_review(&ui->offers, ui->monitor);
		update_context(ui);
	} else {
		tui_say(ui->tui, true, "%s.", error.text);
	}
}

static void change_delay(struct live_screen *ui, const char *text)
{
	struct monitor *monitor = ui->monitor;
	struct error error;
	double seconds;

	if (!parse_delay(text, &seconds, &error)) {
		tui_say(ui->tui, true, "%s", error.text);
		return;
	}
	monitor->source.due -= monitor->wants.interval_ns;
	monitor_set_delay(monitor, seconds);
	monitor->source.due += monitor->wants.interval_ns;
	ui->delay_chosen = true;
	saved_set(&monitor->saved, monitor->config, KEY_DELAY, text);
	update_context(ui);
}

static void change_tasks(struct live_screen *ui, const struct task_change *change)
{
	task_control(ui->tui, change);
	/* The new nice value is shown at once. */
	monitor_describe(ui->monitor);
	tui_relist(ui->tui);
}

static void save_profile(struct live_screen *ui)
{
	struct error error;
	char *path = sampling_save(&ui->sampling, &error);

	if (path)
		tui_say(ui->tui, false, "Saved the flame graph as %s", path);
	else
		tui_say(ui->tui, true, "%s", error.text);
	free(path);
}

static void travel(struct live_screen *ui, const struct request *request)
{
	if (ui->pause_rewound && is_rewound(ui) && request->travel.how == TRAVEL_PLAY)
		rewind_stop(&ui->rewind);
	else
		rewind_travel(&ui->rewind, request);
	ui->pause_rewound = false;
}

/* A pause takes no frames, so no rule could fire. Rewind holds a frame while counting goes on. */
static void keep_alerts_through_pause(struct live_screen *ui)
{
	struct tui_focus focus = tui_focus(ui->tui);
	const struct request here = { REQUEST_TRAVEL,
				      .travel = { .how = TRAVEL_POINT,
						  .frame = ui->monitor->pipeline.frame->number } };

	/* The past has neither samples nor the tree's counts, and its totals are cut short. */
	if (!focus.sampling->number && !focus.topdown && !focus.view->totals)
		rewind_travel(&ui->rewind, &here);
	ui->pause_rewound = is_rewound(ui);
	tui_say(ui->tui, !ui->pause_rewound, "%s",
		ui->pause_rewound
			? "Paused in rewind, so that alerts still fire. Z returns to live."
			: "No alert can fire during this pause.");
}

static void handle_request(struct live_screen *ui, const struct request *request)
{
	switch (request->kind) {
	case REQUEST_QUIT:
		ui->monitor->stops_command = true;
		ui->closing = true;
		break;
	case REQUEST_RELOAD:
		reload(ui);
		break;
	case REQUEST_SCREEN:
		choose_screen(ui, request->screen);
		break;
	case REQUEST_SETUP:
		handle_setup(ui, &request->setup);
		break;
	case REQUEST_DELAY:
		change_delay(ui, request->delay);
		break;
	case REQUEST_CHANGE_TASKS:
		change_tasks(ui, &request->change);
		break;
	case REQUEST_TRAVEL:
		travel(ui, request);
		break;
	case REQUEST_SAVE_HISTORY:
		rewind_save(&ui->rewind);
		break;
	case REQUEST_SAVE_PROFILE:
		save_profile(ui);
		break;
	case REQUEST_DOCTOR:
		tui_show_answer(ui->tui,
				findings_answer(&ui->monitor->findings, ui->monitor->collector));
		break;
	case REQUEST_OUTPUT:
		if (ui->monitor->child.pid)
			tui_show_page(ui->tui, "Output", capture_page(&ui->monitor->capture));
		break;
	default:
		break;
	}
}

/* Cgroups are counted only while they are shown, so their first numbers take a moment. */
static void start_counting_cgroups(struct live_screen *ui)
{
	struct monitor *monitor = ui->monitor;

	if (collector_engine(monitor->collector)->engine == ENGINE_TASK) {
		ui->skip_next_draw = true;
		pipeline_step(&monitor->pipeline);
		monitor_idle(monitor, FIRST_INTERVAL_OF_A_PLAN);
	}
	pipeline_step(&monitor->pipeline);
}

static void handle_input(struct live_screen *ui)
{
	bool was_paused = tui_focus(ui->tui).paused;
	struct request request;

	while (!ui->closing && (request = tui_read_input(ui->tui)).kind != REQUEST_NONE) {
		bool had_cgroups = ui->monitor->wants.cgroups;

		handle_request(ui, &request);
		ui->pause_rewound &= is_rewound(ui);
		if (!was_paused && tui_focus(ui->tui).paused && ui->monitor->plan->rules.len)
			keep_alerts_through_pause(ui);
		was_paused = tui_focus(ui->tui).paused;
		apply_focus(ui, true);
		if (ui->monitor->wants.cgroups && !had_cgroups)
			start_counting_cgroups(ui);
		tui_relist(ui->tui);
	}
	remembered_save(&ui->remembered);
}

static void read_command_output(struct live_screen *ui)
{
	capture_drain(&ui->monitor->capture);
	if (ui->monitor->capture.stalled)
		tui_say(ui->tui, true,
			"No room for the command's output in TMPDIR, so it is waiting.");
}

enum {
	FD_KEYBOARD,
	FD_COMMAND_OUTPUT,
	FD_SAMPLES,
	FD_PAGE
};

static uint64_t prepare(struct sink *sink, struct pollfd *fds)
{
	struct live_screen *ui = CONTAINER_OF(sink, struct live_screen, sink);
	struct monitor *monitor = ui->monitor;
	struct plan *plan = monitor_review(monitor);
	bool paused = tui_focus(ui->tui).paused;

	if (plan)
		switch_plan(ui, plan);
	bool replanned = !paused && count_open_nodes(ui);

	fds[FD_KEYBOARD] = (struct pollfd){ .fd = ui->keyboard, .events = POLLIN };
	if (!monitor->capture.stalled)
		fds[FD_COMMAND_OUTPUT] =
			(struct pollfd){ .fd = monitor->capture.from, .events = POLLIN };
	if (!paused)
		fds[FD_SAMPLES] =
			(struct pollfd){ .fd = sampling_fd(&ui->sampling), .events = POLLIN };
	fds[FD_PAGE] = (struct pollfd){ .fd = tui_wait_fd(ui->tui), .events = POLLIN };
	if (replanned)
		return now_ns();
	uint64_t due = paused ? NEVER : rewind_due(&ui->rewind);

	return ui->remembered.writing ? MIN(due, now_ns() + WRITER_CHECK_INTERVAL) : due;
}

static enum loop_step on_wake(struct sink *sink, const struct pollfd *fds, struct signals signals)
{
	struct live_screen *ui = CONTAINER_OF(sink, struct live_screen, sink);
	struct monitor *monitor = ui->monitor;
	bool was_rewound = is_rewound(ui);

	if (keyboard_is_gone(&fds[FD_KEYBOARD]))
		child_signal_all(&monitor->child, SIGHUP);
	ui->closing = !terminal_handle_signals(signals, &fds[FD_KEYBOARD]);
	if (!ui->closing && fds[FD_COMMAND_OUTPUT].revents)
		read_command_output(ui);
	if (!ui->closing && fds[FD_KEYBOARD].revents)
		handle_input(ui);
	if (ui->closing)
		return LOOP_STOP;
	bool moved = rewind_advance(&ui->rewind);
	bool said = remembered_check(&ui->remembered);

	if (was_rewound || is_rewound(ui))
		update_context(ui);
	monitor->pipeline.paused = tui_focus(ui->tui).paused;
	if (!monitor->pipeline.paused && now_ns() >= monitor->source.due) {
		apply_focus(ui, false); /* The next frame is due, and it will be drawn. */
		if (monitor->capture.stalled)
			read_command_output(ui);
	} else if (moved || said || fds[FD_KEYBOARD].revents || fds[FD_SAMPLES].revents ||
		   fds[FD_PAGE].revents || signals.resized || signals.suspend) {
		draw(ui);
	}
	return LOOP_CONTINUE;
}

static void run_screen(struct live_screen *ui)
{
	struct monitor *monitor = ui->monitor;

	pipeline_add_sink(&monitor->pipeline, &ui->rewind.sink);
	pipeline_add_sink(&monitor->pipeline, &ui->sink);
	pipeline_step(&monitor->pipeline);
	/* The first frame only found the tasks to attach to, so the next should come soon. */
	if (monitor_attaches_late(monitor)) {
		monitor_restart_interval(monitor);
		tui_relist(ui->tui);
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
	struct live_screen ui = { .sink.ops = &ops,
				  .monitor = monitor,
				  .keyboard = keyboard,
				  .delay_chosen = monitor->options->delay > 0 };
	struct error error;

	capture_to_rescue = &monitor->capture;
	signals_catch_for_screen(rescue, terminal_restore_modes);
	alloc_share_one_heap();
	if (!terminal_open(keyboard, &error))
		return report(&error, EXIT_FAILURE);
	text_copy(ui.context.watching, sizeof(ui.context.watching), monitor->about.watching);
	update_context(&ui);
	ui.tui = tui_new(&ui.context, &monitor->options->view);
	show_warning(&ui);
	remembered_start(&ui.remembered, monitor, ui.tui);
	rewind_init(&ui.rewind, monitor, ui.tui, &ui.context);
	ui.sampling = (struct sampling){ monitor, &ui.context.sampling };
	apply_focus(&ui, false);
	int status = monitor_start(monitor, &error);

	if (!status)
		run_screen(&ui);
	sampling_stop(&ui.sampling);
	terminal_close();
	capture_replay(&monitor->capture);
	if (!status && tui_focus(ui.tui).view->totals)
		print_table_frame(monitor->pipeline.frame, tui_focus(ui.tui).view,
				  monitor->findings.diagnosis.headline);
	rewind_done(&ui.rewind);
	remembered_done(&ui.remembered);
	offers_done(&ui.offers);
	tui_free(ui.tui);
	catalog_free(ui.context.catalog);
	topdown_counting_done(&ui.topdown);
	page_done(&ui.context.counters);
	alert_log_clear(&ui.context.alerts);
	tui_forget_screens(&ui.context);
	return status ? report(&error, status) : 0;
}
