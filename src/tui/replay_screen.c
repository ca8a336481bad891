/* The screen of `ptop replay`: a sink that moves through the recording as the keys ask. */
#include <sys/param.h>

#include "tui/playback.h"
#include "tui/screens.h"
#include "tui/terminal.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

/* How often a file that has no end yet is looked at. */
#define GROWTH_PAUSE (250 * NS_PER_MS)

struct viewer {
	struct sink sink;
	struct replay *replay;
	int keyboard;
	struct tui_context context;
	struct tui *tui;
	struct playback playback;
	long frames;
	bool over;
};

static void list_screens(struct viewer *viewer)
{
	const struct recorded_tick *recorded = viewer->playback.source.recorded;
	const struct replan *replan = &viewer->replay->replan;
	struct tui_context *context = &viewer->context;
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
	viewer->playback.plan_changed = false;
}

static void draw(struct viewer *viewer)
{
	const struct about *about = viewer->playback.source.recorded->about;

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
	struct replan wanted = { .config = replan->config,
				 .reconfigured = replan->reconfigured || reload,
				 .screen = screen ? xstrdup(screen) : NULL,
				 .sort = reload ? replan->sort : "" };
	struct error error;
	struct plan *plan;

	if (!replan_make(&wanted, viewer->playback.source.recorded, &plan, &error)) {
		tui_say(viewer->tui, true, "%s. The old columns stay.", error.text);
		free(wanted.screen);
		return false;
	}
	plan_free(plan);
	free(replan->screen);
	*replan = wanted;
	viewer->playback.must_seek = viewer->playback.plan_changed = true;
	return true;
}

static void carry_out(struct viewer *viewer, const struct request *request)
{
	switch (request->kind) {
	case REQUEST_QUIT:
		viewer->over = true;
		break;
	case REQUEST_TRAVEL:
		playback_travel(&viewer->playback, request,
				viewer->playback.source.pipeline.frame->number);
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
	uint64_t ahead = excess(input->store.end, recording_offset(playback->source.recording));

	return input->flowing &&
	       (ahead < input->store.capacity / 2 ||
		playback->source.pipeline.frame->number >= playback->extent.last.number);
}

static void take_bytes_of_stream(struct viewer *viewer)
{
	struct recording_input *input = &viewer->replay->input;

	if (!recording_input_read(input, recording_offset(viewer->playback.source.recording)))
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

static uint64_t prepare(struct sink *sink, struct pollfd *fds)
{
	struct viewer *viewer = CONTAINER_OF(sink, struct viewer, sink);
	const struct recording_input *input = &viewer->replay->input;
	bool may_grow = !input->is_stream && !viewer->playback.extent.finished;

	fds[0] = (struct pollfd){ .fd = viewer->keyboard, .events = POLLIN };
	if (wants_bytes(viewer))
		fds[1] = (struct pollfd){ .fd = input->fd, .events = POLLIN };
	return MIN(may_grow ? now_ns() + GROWTH_PAUSE : NEVER, playback_due(&viewer->playback));
}

static enum action on_wake(struct sink *sink, const struct pollfd *fds, struct signals signals)
{
	struct viewer *viewer = CONTAINER_OF(sink, struct viewer, sink);
	struct playback *playback = &viewer->playback;
	uint64_t size = viewer->replay->input.store.end;
	uint64_t shown = playback->source.pipeline.frame->number;

	if (!terminal_handle_signals(signals, &fds[0]))
		return ACTION_STOP;
	if (fds[1].revents)
		take_bytes_of_stream(viewer);
	if (fds[0].revents)
		take_input(viewer);
	playback_advance(playback);
	review_growth(viewer, size);
	viewer->frames += playback->source.pipeline.frame->number != shown;
	if (viewer->over || viewer->frames == viewer->replay->options->frames)
		return ACTION_STOP;
	draw(viewer);
	return ACTION_CONTINUE;
}

static bool show(struct viewer *viewer, uint64_t from_ns)
{
	struct recording_input *input = &viewer->replay->input;
	struct playback *playback = &viewer->playback;

	playback->target = byte_store_frame_at(&input->store, from_ns);
	playback->growing = input->flowing;
	if (!playback_advance(playback))
		return false;
	draw(viewer);
	pipeline_add_sink(&playback->source.pipeline, &viewer->sink);
	pipeline_run(&playback->source.pipeline);
	return true;
}

int replay_on_screen(struct replay *replay, int keyboard)
{
	static const struct sink_ops ops = { .prepare = prepare, .on_wake = on_wake };
	struct viewer viewer = {
		.sink.ops = &ops,
		.replay = replay,
		.keyboard = keyboard,
		.context.timeline = { .showing = SHOWING_RECORDING,
				      .playing = !replay->options->from,
				      .speed = replay->options->speed },
		.frames = 1,
	};
	uint64_t from_ns = replay->source.from_ns;
	struct error error;

	if (replay->input.is_stream)
		replay_source_peek(&replay->source); /* this reads the stream as far as --from */
	replay_source_done(&replay->source);
	signals_catch();
	signals_catch_for_screen(terminal_rescue, terminal_restore_modes);
	if (!terminal_open(keyboard, &error))
		return report(&error, EXIT_FAILURE);
	viewer.tui = tui_new(&viewer.context, &replay->options->view);
	playback_init(&viewer.playback, &replay->input.store, &replay->replan, viewer.tui,
		      &viewer.context);
	bool shown = show(&viewer, from_ns);

	terminal_close();
	tui_free(viewer.tui);
	replay_source_done(&viewer.playback.source);
	page_done(&viewer.context.counters);
	tui_forget_screens(&viewer.context);
	error_set(&error, "cannot replay %s: no sound frame is there (see --info)",
		  replay->input.name);
	return shown ? EXIT_SUCCESS : report(&error, EXIT_FAILURE);
}
