/* The screen of `ptop replay` is a sink that moves through the recording as the user asks. */
#include <sys/param.h>

#include "pipeline/alert_search.h"
#include "tui/history_file.h"
#include "tui/playback.h"
#include "tui/screens.h"
#include "tui/terminal.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"
#include "view/moment.h"

/* An unfinished file is checked for new frames this often. */
#define GROWTH_CHECK_INTERVAL (250 * NS_PER_MS)
#define ALERT_SEARCH_STEP (30 * NS_PER_MS)
/* A larger recording is searched for alerts only while they are listed. */
#define SEARCHED_UNASKED (32U << 20)

struct replay_screen {
	struct sink sink;
	struct replay *replay;
	int keyboard;
	struct tui_context context;
	struct tui *tui;
	struct playback playback;
	struct alert_search alerts;
	long frames;
	bool closing;
};

static void list_screens(struct replay_screen *ui)
{
	const struct recorded_tick *recorded = ui->playback.source.recorded;
	const struct replan *replan = &ui->replay->replan;
	struct tui_context *context = &ui->context;
	string_list others = { 0 };

	tui_forget_screens(context);
	*vec_push(&context->screens) =
		xstrdup(recorded->plan->screen ? recorded->plan->screen : "events");
	replan_list_screens(replan, recorded, &others);
	vec_each(name, &others) {
		if (replan->screen && text_iequal(replan->screen, *name))
			context->screen = context->screens.len;
		*vec_push(&context->screens) = *name;
	}
	vec_free(&others);
	ui->playback.plan_changed = false;
}

static void draw(struct replay_screen *ui)
{
	const struct about *about = ui->playback.source.recorded->about;

	if (ui->playback.plan_changed)
		list_screens(ui);
	snprintf(ui->context.watching, sizeof(ui->context.watching), "%s%son %s", about->watching,
		 *about->watching ? " " : "", about->host);
	playback_describe(&ui->playback);
	tui_draw(ui->tui);
}

/* The old columns stay if the new ones cannot be computed from the recording. */
static bool change_columns(struct replay_screen *ui, const char *screen, bool reload)
{
	struct replan *replan = &ui->replay->replan;
	struct replan wanted = { .config = replan->config,
				 .reconfigured = replan->reconfigured || reload,
				 .screen = screen ? xstrdup(screen) : NULL,
				 .sort = reload ? replan->sort : "" };
	struct error error;
	struct plan *plan;

	if (!replan_make(&wanted, ui->playback.source.recorded, &plan, &error)) {
		tui_say(ui->tui, true, "%s. The old columns stay.", error.text);
		free(wanted.screen);
		return false;
	}
	plan_free(plan);
	free(replan->screen);
	*replan = wanted;
	ui->playback.must_seek = ui->playback.plan_changed = true;
	if (reload)
		series_loader_restart(&ui->playback.finder.loader);
	return true;
}

/* The doctor would examine this machine, which need not be the one that was recorded. */
static void show_recorded_notice(struct replay_screen *ui)
{
	const struct about *about = ui->playback.source.recorded->about;
	struct page page = { 0 };

	page_add(&page, TONE_PLAIN, "%s",
		 *about->notice ? about->notice : "Hardware counters worked.");
	page_add(
		&page, TONE_QUIET,
		"That was on %s, when this was recorded. Run `ptop doctor` there for the whole answer.",
		about->host);
	tui_show_answer(ui->tui, page);
}

static bool wants_alerts(const struct replay_screen *ui)
{
	const struct byte_store *store = &ui->replay->input.store;

	return ui->replay->input.is_stream || store->end - store->begin <= SEARCHED_UNASKED ||
	       tui_focus(ui->tui).on_alerts;
}

static void start_alert_search(struct replay_screen *ui)
{
	alert_search_init(&ui->alerts, &ui->context.alerts, &ui->replay->input.store,
			  &ui->replay->replan, &ui->replay->filter);
}

static void reload(struct replay_screen *ui)
{
	if (!change_columns(ui, ui->replay->replan.screen, true))
		return;
	alert_search_done(&ui->alerts);
	start_alert_search(ui);
	tui_say(ui->tui, false, "Configuration reloaded.");
}

/* A stream is nowhere else. A file is cut by --save, which may take longer than a key should. */
static void save(struct replay_screen *ui)
{
	const struct timeline *timeline = &ui->context.timeline;
	char from[MOMENT_SIZE], to[MOMENT_SIZE];

	if (ui->replay->input.is_stream && !tick_filter_chooses(&ui->replay->filter)) {
		history_save(&ui->replay->input.store, ui->tui);
		return;
	}
	format_moment(from, timeline->from_ns, true);
	format_moment(to, timeline->to_ns + NS_PER_S - 1, true);
	tui_say(ui->tui, false,
		"To save the graph's span, replay with --from '%s' --to '%s' --save FILE", from,
		to);
}

static void handle_request(struct replay_screen *ui, const struct request *request)
{
	switch (request->kind) {
	case REQUEST_QUIT:
		ui->closing = true;
		break;
	case REQUEST_TRAVEL:
		playback_travel(&ui->playback, request, ui->playback.source.pipeline.frame->number);
		break;
	case REQUEST_SCREEN:
		change_columns(ui,
			       request->screen ? ui->context.screens.items[request->screen] : NULL,
			       false);
		break;
	case REQUEST_DOCTOR:
		show_recorded_notice(ui);
		break;
	case REQUEST_SAVE_HISTORY:
		save(ui);
		break;
	case REQUEST_RELOAD:
		reload(ui);
		break;
	default:
		break;
	}
}

static void handle_input(struct replay_screen *ui)
{
	struct request request;

	while (!ui->closing && (request = tui_read_input(ui->tui)).kind != REQUEST_NONE) {
		handle_request(ui, &request);
		tui_relist(ui->tui);
	}
}

/* A stream that runs far ahead of the screen has to wait, or its frames would be lost unseen. */
static bool should_read_stream(const struct replay_screen *ui)
{
	const struct recording_input *input = &ui->replay->input;
	const struct playback *playback = &ui->playback;
	uint64_t ahead = excess(input->store.end, recording_offset(playback->source.recording));

	return input->flowing &&
	       (ahead < input->store.capacity / 2 ||
		playback->source.pipeline.frame->number >= playback->extent.last.number);
}

static void read_stream(struct replay_screen *ui)
{
	struct recording_input *input = &ui->replay->input;

	if (!recording_input_read(input, recording_offset(ui->playback.source.recording)))
		tui_say(ui->tui, !byte_store_extent(&input->store).finished, "The stream has %s.",
			byte_store_extent(&input->store).finished ? "ended" : "been cut");
}

/*
 * An unfinished file may have been truncated, so it counts as growing only once it has grown. A
 * folder goes on after an end record, in its next file or with its next recorder.
 */
static void update_growing(struct replay_screen *ui, uint64_t size_before)
{
	const struct recording_input *input = &ui->replay->input;
	struct playback *playback = &ui->playback;
	bool has_grown = playback->growing || input->store.end > size_before;

	if (input->store.is_folder)
		playback->growing = has_grown || !playback->extent.finished;
	else
		playback->growing = !playback->extent.finished &&
				    (input->is_stream ? input->flowing : has_grown);
	ui->context.timeline.following &= playback->growing;
}

static uint64_t prepare(struct sink *sink, struct pollfd *fds)
{
	struct replay_screen *ui = CONTAINER_OF(sink, struct replay_screen, sink);
	const struct recording_input *input = &ui->replay->input;
	bool may_grow =
		!input->is_stream && (input->store.is_folder || !ui->playback.extent.finished);

	fds[0] = (struct pollfd){ .fd = ui->keyboard, .events = POLLIN };
	if (should_read_stream(ui))
		fds[1] = (struct pollfd){ .fd = input->fd, .events = POLLIN };
	if (ui->context.alerts.searching && wants_alerts(ui))
		return now_ns();
	return MIN(may_grow ? now_ns() + GROWTH_CHECK_INTERVAL : NEVER,
		   playback_due(&ui->playback));
}

static enum loop_step on_wake(struct sink *sink, const struct pollfd *fds, struct signals signals)
{
	struct replay_screen *ui = CONTAINER_OF(sink, struct replay_screen, sink);
	struct playback *playback = &ui->playback;
	uint64_t size = ui->replay->input.store.end;
	uint64_t shown = playback->source.pipeline.frame->number;

	if (!terminal_handle_signals(signals, &fds[0]))
		return LOOP_STOP;
	if (fds[1].revents)
		read_stream(ui);
	if (fds[0].revents)
		handle_input(ui);
	playback_advance(playback);
	update_growing(ui, size);
	if (wants_alerts(ui))
		alert_search_step(&ui->alerts, now_ns() + ALERT_SEARCH_STEP);
	ui->frames += playback->source.pipeline.frame->number != shown;
	if (ui->closing || ui->frames == ui->replay->options->frames)
		return LOOP_STOP;
	draw(ui);
	return LOOP_CONTINUE;
}

/* The totals of a span are whole only at its end. */
static bool opens_at_end(const struct replay *replay)
{
	return replay->options->view.totals && replay->options->to && !replay->input.is_stream;
}

static bool run_screen(struct replay_screen *ui, uint64_t from_ns)
{
	struct recording_input *input = &ui->replay->input;
	struct playback *playback = &ui->playback;

	playback->target = from_ns ? byte_store_frame_at(&input->store, from_ns) : 1;
	playback->totals.chosen = from_ns ? playback->target : 0;
	if (opens_at_end(ui->replay))
		playback->target = playback->extent.last.number;
	playback->growing =
		input->flowing || (input->store.is_folder && !playback->extent.finished);
	if (!playback_advance(playback))
		return false;
	draw(ui);
	pipeline_add_sink(&playback->source.pipeline, &ui->sink);
	pipeline_run(&playback->source.pipeline);
	return true;
}

int replay_on_screen(struct replay *replay, int keyboard)
{
	static const struct sink_ops ops = { .prepare = prepare, .on_wake = on_wake };
	struct replay_screen ui = {
		.sink.ops = &ops,
		.replay = replay,
		.keyboard = keyboard,
		.context.timeline = { .showing = SHOWING_RECORDING,
				      .playing = !replay->options->from && !opens_at_end(replay),
				      .speed = replay->options->speed },
		.frames = 1,
	};
	uint64_t from_ns = replay->source.from_ns;
	struct error error;

	if (replay->input.is_stream)
		replay_source_peek(&replay->source); /* This reads the stream as far as --from. */
	replay_source_done(&replay->source);
	signals_catch();
	signals_catch_for_screen(terminal_rescue, terminal_restore_modes);
	if (!terminal_open(keyboard, &error))
		return report(&error, EXIT_FAILURE);
	ui.tui = tui_new(&ui.context, &replay->options->view);
	playback_init(&ui.playback, &replay->input.store, &replay->replan, &replay->filter, ui.tui,
		      &ui.context);
	start_alert_search(&ui);
	bool shown = run_screen(&ui, from_ns);

	terminal_close();
	tui_free(ui.tui);
	alert_search_done(&ui.alerts);
	playback_done(&ui.playback);
	page_done(&ui.context.counters);
	tui_forget_screens(&ui.context);
	error_set(&error, "cannot replay %s: no sound frame is there (see --info)",
		  replay->input.name);
	return shown ? EXIT_SUCCESS : report(&error, EXIT_FAILURE);
}
