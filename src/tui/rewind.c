#include "tui/rewind.h"

#include "tui/history_file.h"
#include "util/clock.h"

/* Overwriting a key frame loses the frames that depend on it, so the history holds several. */
#define MIN_KEY_FRAMES 6

static bool is_open(const struct rewind *rewind)
{
	return rewind->playback.source.recording;
}

static bool record_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct rewind *rewind = CONTAINER_OF(sink, struct rewind, sink);
	const struct source_tick *latest = &pipeline->latest;

	if (rewind->recorder)
		byte_store_append(&rewind->history,
				  recorder_add(rewind->recorder, latest->about, pipeline->frame,
					       latest->tick),
				  UINT64_MAX);
	if (is_open(rewind))
		rewind->playback.extent = byte_store_extent(&rewind->history);
	return true;
}

void rewind_init(struct rewind *rewind, struct monitor *monitor, struct tui *tui,
		 struct tui_context *context)
{
	static const struct sink_ops ops = { .on_frame = record_frame };

	*rewind = (struct rewind){
		.sink.ops = &ops, .monitor = monitor, .tui = tui, .context = context
	};
	rewind_set_budget(rewind, monitor->config->history_bytes);
}

void rewind_done(struct rewind *rewind)
{
	playback_done(&rewind->playback);
	recorder_free(rewind->recorder);
	byte_store_done(&rewind->history);
}

void rewind_set_budget(struct rewind *rewind, size_t budget)
{
	rewind_stop(rewind);
	rewind->monitor->wants.cgroups_in_passing = budget > 0;
	if (budget == rewind->history.capacity)
		return;
	rewind_done(rewind);
	byte_store_init_memory(&rewind->history, budget);
	rewind->recorder = budget ? recorder_new((struct recorder_options){
					    .key_spacing = budget / MIN_KEY_FRAMES })
				  : NULL;
}

static bool has_history(struct rewind *rewind)
{
	if (!rewind->recorder || !byte_store_extent(&rewind->history).first.number) {
		tui_say(rewind->tui, true, "%s: raise `history` in the configuration.",
			rewind->recorder ? "The frames are too large to keep" : "Rewind is off");
		return false;
	}
	return true;
}

void rewind_save(struct rewind *rewind)
{
	if (has_history(rewind))
		history_save(&rewind->history, rewind->tui);
}

static bool open_history(struct rewind *rewind)
{
	if (!has_history(rewind))
		return false;
	playback_init(&rewind->playback, &rewind->history, NULL, NULL, rewind->tui,
		      rewind->context);
	rewind->playback.growing = true;
	rewind->context->timeline = (struct timeline){ SHOWING_HISTORY, .speed = 1 };
	tui_leave_live(rewind->tui);
	return true;
}

void rewind_travel(struct rewind *rewind, const struct request *request)
{
	const struct frame *shown = rewind->playback.source.pipeline.frame;

	if (request->travel.how == TRAVEL_END)
		rewind_stop(rewind);
	else if (is_open(rewind) || open_history(rewind))
		playback_travel(&rewind->playback, request,
				(shown ? shown : rewind->monitor->pipeline.frame)->number);
	/* An open history always has a frame to show. */
	if (!shown)
		rewind_advance(rewind);
}

bool rewind_advance(struct rewind *rewind)
{
	struct playback *playback = &rewind->playback;

	if (!is_open(rewind))
		return false;
	bool past_the_end = playback->target > rewind->monitor->pipeline.frame->number;
	bool moved = !past_the_end && playback_advance(playback);

	if (past_the_end || !playback->source.pipeline.frame ||
	    rewind->context->timeline.following) {
		rewind_stop(rewind);
		return true;
	}
	return moved;
}

uint64_t rewind_due(const struct rewind *rewind)
{
	return is_open(rewind) ? playback_due(&rewind->playback) : NEVER;
}

void rewind_stop(struct rewind *rewind)
{
	if (!is_open(rewind))
		return;
	rewind->context->timeline = (struct timeline){ SHOWING_LIVE };
	tui_return_to_live(rewind->tui, rewind->monitor->pipeline.frame);
	playback_done(&rewind->playback);
	alloc_trim();
}
