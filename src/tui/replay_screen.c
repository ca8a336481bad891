/* The loop behind the screen of `ptop replay`. */
#include <sys/param.h>

#include "cli/cli.h"
#include "cli/replay.h"
#include "tui/playback.h"
#include "tui/terminal.h"
#include "util/clock.h"
#include "util/text.h"

/* How often a file that has no end yet is looked at. */
#define GROWTH_PAUSE (250 * NS_PER_MS)

struct viewer {
	struct replay *replay;
	struct tui_context context;
	struct tui *tui;
	struct playback playback;
	long frames;
	bool over;
};

static void list_screens(struct viewer *viewer)
{
	const struct recorded_tick *recorded = viewer->playback.player.recorded;
	const struct replan *replan = &viewer->replay->replan;
	struct tui_context *context = &viewer->context;
	string_list others = { 0 };

	tui_forget_screens(context);
	context->screen = 0;
	*vec_push(&context->screens) =
		xstrdup(recorded->plan->screen ? recorded->plan->screen : "events");
	replan_list_screens(replan, recorded, &others);
	vec_each(name, &others) {
		if (replan->screen && text_iequal(replan->screen, *name))
			context->screen = context->screens.len;
		*vec_push(&context->screens) = *name;
	}
	vec_free(&others);
	viewer->playback.plan_changed = false;
}

static void draw(struct viewer *viewer)
{
	const struct about *about = viewer->playback.player.recorded->about;

	if (viewer->playback.plan_changed)
		list_screens(viewer);
	snprintf(viewer->context.watching, sizeof(viewer->context.watching), "%s%son %s",
		 about->watching, *about->watching ? " " : "", about->host);
	playback_describe(&viewer->playback);
	tui_draw(viewer->tui);
}

/* The old columns stay unless the new ones can be had. */
static bool change_columns(struct viewer *viewer, const char *screen, bool reload)
{
	struct replan *replan = &viewer->replay->replan;
	struct replan wanted = { replan->config, replan->reconfigured || reload,
				 screen ? xstrdup(screen) : NULL, reload ? replan->sort : "" };
	struct error error;
	struct plan *plan;

	if (!replan_make(&wanted, viewer->playback.player.recorded, &plan, &error)) {
		tui_say(viewer->tui, true, "%s. The old columns stay.", error.text);
		free(wanted.screen);
		return false;
	}
	plan_free(plan);
	free(replan->screen);
	*replan = wanted;
	viewer->playback.afresh = viewer->playback.plan_changed = true;
	return true;
}

static void carry_out(struct viewer *viewer, const struct request *request)
{
	switch (request->kind) {
	case REQUEST_QUIT:
		viewer->over = true;
		break;
	case REQUEST_TRAVEL:
		playback_travel(&viewer->playback, request, viewer->playback.player.frame->number);
		break;
	case REQUEST_SCREEN:
		change_columns(viewer,
			       request->screen ? viewer->context.screens.items[request->screen]
					       : NULL,
			       false);
		break;
	case REQUEST_RELOAD:
		if (change_columns(viewer, viewer->replay->replan.screen, true))
			tui_say(viewer->tui, false, "Configuration reloaded.");
		break;
	default:
		break;
	}
}

static void take_input(struct viewer *viewer)
{
	struct request request;

	while (!viewer->over && (request = tui_read_input(viewer->tui)).kind != REQUEST_NONE) {
		carry_out(viewer, &request);
		tui_relist(viewer->tui);
	}
}

/* A stream that runs far ahead of the screen has to wait, or its frames would be lost unseen. */
static bool wants_bytes(const struct viewer *viewer)
{
	const struct recording_input *input = &viewer->replay->input;
	const struct playback *playback = &viewer->playback;
	uint64_t ahead = excess(input->store.end, recording_offset(playback->player.recording));

	return input->flowing && (ahead < input->store.capacity / 2 ||
				  playback->player.frame->number >= playback->extent.last.number);
}

static void take_bytes_of_stream(struct viewer *viewer)
{
	struct recording_input *input = &viewer->replay->input;

	if (!recording_input_read(input, recording_offset(viewer->playback.player.recording)))
		tui_say(viewer->tui, !byte_store_extent(&input->store).finished,
			"The stream has %s.",
			byte_store_extent(&input->store).finished ? "ended" : "been cut");
}

/* A file with no end may have been cut, so it counts as growing only once it has grown. */
static void review_growth(struct viewer *viewer, uint64_t size_before)
{
	const struct recording_input *input = &viewer->replay->input;
	struct playback *playback = &viewer->playback;

	playback->growing =
		!playback->extent.finished &&
		(input->is_stream ? input->flowing
				  : playback->growing || input->store.end > size_before);
	viewer->context.timeline.following &= playback->growing;
}

static void step(struct viewer *viewer, int keyboard)
{
	struct recording_input *input = &viewer->replay->input;
	struct playback *playback = &viewer->playback;
	struct pollfd fds[] = { { keyboard, POLLIN, 0 },
				{ wants_bytes(viewer) ? input->fd : -1, POLLIN, 0 } };
	uint64_t look =
		input->is_stream || playback->extent.finished ? NEVER : now_ns() + GROWTH_PAUSE;
	uint64_t size = input->store.end, shown = playback->player.frame->number;
	struct signals signals =
		signals_wait(fds, ARRAY_LEN(fds), MIN(look, playback_due(playback)));

	viewer->over = signals.ending || fds[0].revents & (POLLHUP | POLLERR | POLLNVAL);
	if (viewer->over)
		return;
	screen_follow_signals(signals);
	if (fds[1].revents)
		take_bytes_of_stream(viewer);
	if (fds[0].revents)
		take_input(viewer);
	playback_advance(playback);
	review_growth(viewer, size);
	viewer->frames += playback->player.frame->number != shown;
	viewer->over |= viewer->frames == viewer->replay->options->frames;
	if (!viewer->over)
		draw(viewer);
}

static bool show(struct viewer *viewer, int keyboard)
{
	struct replay *replay = viewer->replay;
	struct playback *playback = &viewer->playback;

	playback->target = byte_store_frame_at(&replay->input.store, replay->from_ns);
	playback->growing = replay->input.flowing;
	if (!playback_advance(playback))
		return false;
	draw(viewer);
	while (!viewer->over)
		step(viewer, keyboard);
	return true;
}

int replay_on_screen(struct replay *replay, int keyboard)
{
	struct viewer viewer = {
		replay,
		{ .timeline = { SHOWING_RECORDING, !replay->options->from,
				.speed = replay->options->speed } },
		.frames = 1,
	};
	struct error error;

	while (replay->input.is_stream && replay->player.recorded->time_ns < replay->from_ns &&
	       replay_next(replay))
		;
	player_done(&replay->player);
	signals_catch();
	signals_catch_for_screen(terminal_rescue, terminal_restore_modes);
	if (!terminal_open(keyboard, &error))
		return report(&error, EXIT_FAILURE);
	viewer.tui = tui_new(&viewer.context, &replay->options->view);
	playback_init(&viewer.playback, &replay->input.store, &replay->replan, viewer.tui,
		      &viewer.context);
	bool shown = show(&viewer, keyboard);

	terminal_close();
	tui_free(viewer.tui);
	player_done(&viewer.playback.player);
	page_done(&viewer.context.counters);
	tui_forget_screens(&viewer.context);
	error_set(&error, "cannot replay %s: no sound frame is there (see --info)",
		  replay->input.name);
	return shown ? EXIT_SUCCESS : report(&error, EXIT_FAILURE);
}
