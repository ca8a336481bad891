#include "tui/playback.h"

#include <math.h>
#include <sys/param.h>

#include "pipeline/about.h"
#include "util/clock.h"
#include "util/text.h"
#include "view/moment.h"
#include "view/trends.h"

/* A seek first replays this many earlier frames, to fill the graphs or the totals. */
#define PREROLL TREND_LENGTH
#define PREROLL_FOR_TOTALS 600
#define MIN_FRAME_TIME (50.0 * NS_PER_MS)
#define MAX_FRAME_TIME (3600.0 * NS_PER_S)

static bool on_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct playback *playback = CONTAINER_OF(sink, struct playback, sink);
	const struct source_tick *latest = &pipeline->latest;

	tui_pass_frame(playback->tui, pipeline->frame, latest->new_plan, latest->jumped);
	if (latest->jumped)
		playback->first = pipeline->frame->number;
	if (playback->source.replan_failed)
		tui_say(playback->tui, true, "%s. These are the recorded columns.",
			playback->source.error.text);
	playback->plan_changed |= playback->source.recorded->new_plan;
	/* A seek passes through earlier frames, whose gaps are of no interest. */
	if (playback->source.recorded->gap.from_ns &&
	    (playback->context->timeline.playing ||
	     pipeline->frame->number >= playback->source.last_frame)) {
		char gap[GAP_TEXT_SIZE];

		describe_gap(gap, sizeof(gap), playback->source.recorded->gap);
		tui_say(playback->tui, false, "A gap: %s.", gap);
	}
	return true;
}

void playback_init(struct playback *playback, struct byte_store *store, const struct replan *replan,
		   struct tui *tui, struct tui_context *context)
{
	static const struct sink_ops ops = { .on_frame = on_frame };
	struct model_options options = { .fold_exited = true,
					 .keep_totals = true,
					 .totals = tui_focus(tui).view->totals };

	*playback = (struct playback){ .sink.ops = &ops,
				       .store = store,
				       .tui = tui,
				       .context = context,
				       .extent = byte_store_extent(store) };
	replay_source_init(&playback->source, store, replan, options);
	pipeline_add_sink(&playback->source.pipeline, &playback->sink);
	playback->source.pipeline.paused = true; /* Only playback_advance takes frames. */
}

static uint64_t preroll(const struct playback *playback)
{
	return playback->source.pipeline.model_options.totals ? PREROLL_FOR_TOTALS : PREROLL;
}

static bool read_frame(struct playback *playback, uint64_t last)
{
	playback->source.last_frame = last;
	return pipeline_step(&playback->source.pipeline);
}

/* If the target is damaged, its neighbour in the direction of the move is shown. */
static void go_to_frame(struct playback *playback, uint64_t target)
{
	struct replay_source *source = &playback->source;
	uint64_t from = source->pipeline.frame ? source->pipeline.frame->number : 0;
	struct error damage;

	if (playback->must_seek || source->sought || target < from ||
	    target - from > preroll(playback) ||
	    recording_offset(source->recording) < playback->store->begin)
		replay_source_seek(source, MAX(excess(target, preroll(playback)),
					       playback->extent.first.number));
	while (read_frame(playback, target))
		;
	if (source->sought || (target > from && source->pipeline.frame->number < target))
		read_frame(playback, UINT64_MAX);
	playback->must_seek = false;
	if (replay_source_take_damage(source, &damage))
		tui_say(playback->tui, true, "The recording is %s.", damage.text);
	if (source->pipeline.frame)
		tui_relist(playback->tui);
}

/* Returns how long to show a frame, and sets how many frames to advance to keep the speed. */
static uint64_t frame_time(const struct playback *playback, uint64_t *frames)
{
	double each =
		fmax((double)playback->source.pipeline.frame->summary.interval_ns, NS_PER_MS) /
		playback->context->timeline.speed;

	*frames = (uint64_t)ceil(fmin(MIN_FRAME_TIME / each, PREROLL));
	return (uint64_t)fmin(each * (double)*frames, MAX_FRAME_TIME);
}

static void target_typed_time(struct playback *playback, const char *text)
{
	const struct extent *extent = &playback->extent;
	const struct recorded_tick *shown = playback->source.recorded;
	struct moments known = { extent->first.time_ns, extent->last.time_ns,
				 shown ? shown->time_ns : extent->last.time_ns };
	struct error error;
	uint64_t time_ns;

	if (!parse_moment(text, known, &time_ns, &error)) {
		tui_say(playback->tui, true, "%s", error.text);
		return;
	}
	if (time_ns + NS_PER_S < known.first_ns || time_ns > known.last_ns)
		tui_say(playback->tui, false, "There is no frame of that time. This is the %s.",
			time_ns < known.first_ns ? "first" : "last");
	playback->target = byte_store_frame_at(playback->store, time_ns);
}

void playback_travel(struct playback *playback, const struct request *request, uint64_t from)
{
	struct timeline *timeline = &playback->context->timeline;
	const struct extent *extent = &playback->extent;
	uint64_t span = excess(extent->last.time_ns, extent->first.time_ns);
	double amount = request->travel.amount;

	from = playback->target ? playback->target : from;
	timeline->following &= request->travel.how == TRAVEL_SPEED;
	switch (request->travel.how) {
	case TRAVEL_STEP:
		timeline->playing = false;
		if (amount < 0 && from <= extent->first.number)
			tui_say(playback->tui, false, "This is the first frame.");
		playback->target = amount < 0 ? MAX(excess(from, (uint64_t)-amount),
						    MAX(extent->first.number, 1))
					      : from + (uint64_t)amount;
		break;
	case TRAVEL_SHARE:
		playback->target = byte_store_frame_at(
			playback->store, extent->first.time_ns + (uint64_t)(amount * (double)span));
		break;
	case TRAVEL_TIME:
		target_typed_time(playback, request->travel.time);
		timeline->playing &= !playback->target;
		break;
	case TRAVEL_END:
		playback->target = extent->last.number + 1;
		timeline->playing = timeline->following = playback->growing;
		break;
	case TRAVEL_PLAY:
		timeline->playing = !timeline->playing;
		playback->due = now_ns();
		if (timeline->playing && !playback->growing && from >= extent->last.number)
			playback->target = extent->first.number;
		break;
	case TRAVEL_SPEED:
		timeline->speed = fmin(fmax(timeline->speed * amount, SLOWEST_PLAY), FASTEST_PLAY);
		playback->due = now_ns();
		break;
	}
}

static void apply_totals_kind(struct playback *playback)
{
	struct replay_source *source = &playback->source;
	enum totals_kind totals = tui_focus(playback->tui).view->totals;

	if (totals == source->pipeline.model_options.totals)
		return;
	source->pipeline.model_options.totals = totals;
	if (!source->pipeline.frame)
		return;
	model_describe(source->pipeline.model, &(struct tick){ .number = 0 });
	tui_relist(playback->tui);
	playback->must_seek |=
		playback->first > MAX(excess(source->pipeline.frame->number, preroll(playback)),
				      playback->extent.first.number);
}

/* Returns the frame that playing has reached, or 0 if the shown frame stays. */
static uint64_t next_frame_to_play(struct playback *playback, uint64_t shown)
{
	struct timeline *timeline = &playback->context->timeline;
	uint64_t last = playback->extent.last.number, frames;

	if (!timeline->playing || (!timeline->following && now_ns() < playback->due))
		return 0;
	if (shown >= last) {
		timeline->playing = timeline->following = playback->growing;
		return 0;
	}
	frame_time(playback, &frames);
	return timeline->following ? last : shown + frames;
}

bool playback_advance(struct playback *playback)
{
	struct replay_source *source = &playback->source;
	struct timeline *timeline = &playback->context->timeline;
	uint64_t shown = source->pipeline.frame ? source->pipeline.frame->number : 0, frames;
	uint64_t target = playback->target;
	bool asked = target;

	byte_store_refresh(playback->store);
	playback->extent = byte_store_extent(playback->store);
	playback->target = 0;
	apply_totals_kind(playback);
	if (!target && shown)
		target = next_frame_to_play(playback, shown);
	if (!target && playback->must_seek)
		target = shown;
	if (!target || !playback->extent.first.number)
		return false;
	go_to_frame(playback,
		    MIN(MAX(target, playback->extent.first.number), playback->extent.last.number));
	if (!source->pipeline.frame)
		return false;
	uint64_t duration = frame_time(playback, &frames), now = now_ns();

	/* Playing has caught up, or what is left is damaged. */
	if (!asked && target > shown &&
	    (source->pipeline.frame->number <= shown ||
	     source->pipeline.frame->number >= playback->extent.last.number))
		timeline->playing = timeline->following = playback->growing;
	playback->due = (asked || now > playback->due + duration ? now : playback->due) + duration;
	return true;
}

uint64_t playback_due(const struct playback *playback)
{
	const struct timeline *timeline = &playback->context->timeline;

	return timeline->playing && !timeline->following ? playback->due : NEVER;
}

void playback_describe(struct playback *playback)
{
	const struct recorded_tick *recorded = playback->source.recorded;
	struct tui_context *context = playback->context;
	struct timeline *timeline = &context->timeline;

	timeline->now_ns = recorded->time_ns;
	timeline->first_ns = playback->extent.first.time_ns;
	timeline->last_ns = playback->extent.last.time_ns;
	timeline->memory_unread = recorded->about->memory_unread;
	context->delay = ns_to_seconds(recorded->about->delay_ns);
	text_copy(context->notice, sizeof(context->notice), recorded->about->notice);
	text_copy(context->machine, sizeof(context->machine), recorded->about->platform);
	if (tui_focus(playback->tui).on_counters) {
		about_page(&context->counters, recorded, &playback->extent);
		about_parts(&context->counters, playback->store, recorded->about->delay_ns);
	}
}
