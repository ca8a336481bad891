#include "tui/playback.h"

#include <math.h>
#include <sys/param.h>

#include "pipeline/about.h"
#include "util/clock.h"
#include "util/text.h"
#include "view/moment.h"
#include "view/trends.h"

/* A seek first replays this many earlier frames, to fill the graphs. */
#define PREROLL TREND_LENGTH
/* Longer work stops this often for the keys and the screen. */
#define WORK_STEP (40 * NS_PER_MS)
#define FEWEST_FRAMES_IN_A_ZOOM 20
#define MIN_FRAME_TIME (50.0 * NS_PER_MS)
#define MAX_FRAME_TIME (3600.0 * NS_PER_S)

static bool on_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct playback *playback = CONTAINER_OF(sink, struct playback, sink);
	const struct source_tick *latest = &pipeline->latest;

	tui_pass_frame(playback->tui, pipeline->frame, latest->new_plan, latest->jumped);
	if (latest->new_plan)
		playback->totals.from_ns = excess(playback->source.recorded->time_ns,
						  pipeline->frame->summary.interval_ns);
	if (latest->new_plan && !latest->jumped && pipeline->model_options.totals)
		tui_say(playback->tui, false,
			"The recorded events change on the way, so the totals start again there.");
	if (playback->source.replan_failed)
		tui_say(playback->tui, true, "%s. These are the recorded columns.",
			playback->source.error.text);
	playback->plan_changed |= playback->source.recorded->new_plan;
	/* A seek passes through earlier frames, whose gaps and alerts are of no interest. */
	if (!playback->context->timeline.playing &&
	    pipeline->frame->number < playback->source.last_frame)
		return true;
	tui_announce_alerts(playback->tui, pipeline->frame);
	if (playback->source.recorded->gap.from_ns) {
		char gap[GAP_TEXT_SIZE];

		describe_gap(gap, sizeof(gap), playback->source.recorded->gap);
		tui_say(playback->tui, false, "A gap: %s.", gap);
	}
	return true;
}

void playback_init(struct playback *playback, struct byte_store *store, const struct replan *replan,
		   const struct tick_filter *filter, struct tui *tui, struct tui_context *context)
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
	playback->source.filter = filter;
	finder_init(&playback->finder, store, replan, filter);
	pipeline_add_sink(&playback->source.pipeline, &playback->sink);
	playback->source.pipeline.paused = true; /* Only playback_advance takes frames. */
}

void playback_done(struct playback *playback)
{
	finder_done(&playback->finder);
	replay_source_done(&playback->source);
}

static bool shows_totals(const struct playback *playback)
{
	return playback->source.pipeline.model_options.totals;
}

static bool read_frame(struct playback *playback, uint64_t last)
{
	playback->source.last_frame = last;
	return pipeline_step(&playback->source.pipeline);
}

/* Totals need every frame from their start. A move to before that start takes it along. */
static void seek_if_needed(struct playback *playback, uint64_t from, uint64_t target)
{
	struct replay_source *source = &playback->source;
	bool totals = shows_totals(playback);

	if (totals)
		playback->totals.chosen = MIN(playback->totals.chosen, target);
	if (!playback->must_seek && !source->sought && target >= from &&
	    (totals || target - from <= PREROLL) &&
	    recording_offset(source->recording) >= playback->store->begin)
		return;
	playback->totals.first = MAX(totals ? playback->totals.chosen : excess(target, PREROLL),
				     playback->extent.first.number);
	replay_source_seek(source, playback->totals.first);
	playback->must_seek = false;
}

/* If the target is damaged, its neighbour in the direction of the move is shown. */
static void go_to_frame(struct playback *playback, uint64_t target)
{
	struct replay_source *source = &playback->source;
	uint64_t from = source->pipeline.frame ? source->pipeline.frame->number : 0;
	uint64_t deadline = shows_totals(playback) ? now_ns() + WORK_STEP : NEVER;
	struct error damage;

	playback->totals.goal = 0;
	seek_if_needed(playback, from, target);
	while (read_frame(playback, target)) {
		if (source->pipeline.frame->number < target && now_ns() > deadline) {
			playback->totals.goal = target;
			tui_relist(playback->tui);
			return;
		}
	}
	if (source->sought || (target > from && source->pipeline.frame->number < target))
		read_frame(playback, UINT64_MAX);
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

	known.since_ns = excess(known.now_ns, SECONDS_PER_DAY / 2 * NS_PER_S);
	if (known.last_ns - known.first_ns < SECONDS_PER_DAY * NS_PER_S)
		known.since_ns = 0;
	if (!parse_moment(text, known, &time_ns, &error)) {
		tui_say(playback->tui, true, "%s", error.text);
		return;
	}
	if (time_ns + NS_PER_S < known.first_ns || time_ns > known.last_ns)
		tui_say(playback->tui, false, "There is no frame of that time. This is the %s.",
			time_ns < known.first_ns ? "first" : "last");
	playback->target = byte_store_frame_at(playback->store, time_ns);
}

static void choose_column(struct playback *playback)
{
	const struct plan *plan = playback->source.pipeline.frame->plan;
	struct timeline *timeline = &playback->context->timeline;
	struct series_loader *loader = &playback->finder.loader;

	timeline->column = column_or_cpu(plan, tui_focus(playback->tui).sort);
	series_loader_choose(loader, plan, timeline->column);
	playback->finder.loaded = loader->next > playback->extent.last.number;
}

/* Takes a step of the finder's work. Returns whether there was any. */
static bool find(struct playback *playback)
{
	if (!playback->source.pipeline.frame || !playback->extent.first.number)
		return false;
	choose_column(playback);
	bool busy = finder_is_busy(&playback->finder);
	uint64_t found = finder_step(&playback->finder, &playback->extent,
				     &playback->context->timeline, now_ns() + WORK_STEP);

	if (found)
		playback->target = found;
	return busy;
}

static uint64_t time_of_frame(const struct playback *playback, uint64_t number)
{
	struct record_header record;

	byte_store_locate(playback->store, BY_NUMBER, number + 1, &record);
	return record.time_ns;
}

/* The frame that the keys or the pointer are at stays where it is, or goes to the middle. */
static void zoom(struct playback *playback, const struct request *request, uint64_t from)
{
	struct timeline *timeline = &playback->context->timeline;
	uint64_t whole = playback->extent.latest_ns - playback->extent.earliest_ns;
	uint64_t least = FEWEST_FRAMES_IN_A_ZOOM * MAX(timeline->interval_ns, NS_PER_MS);
	uint64_t old = timeline->zoom_ns ? timeline->zoom_ns : whole;
	double span = fmax((double)old * request->travel.amount, (double)least);
	bool pointed = request->travel.time_ns;
	uint64_t anchor_ns =
		pointed && !request->travel.frame
			? request->travel.time_ns
			: time_of_frame(playback, pointed ? request->travel.frame : from);

	/* Rounding must not leave a span that is all but the whole. */
	timeline->zoom_ns = span < 0.99 * (double)whole ? (uint64_t)span : 0;
	timeline->from_ns = excess(anchor_ns, (uint64_t)((double)timeline->zoom_ns *
							 (pointed ? request->travel.place : 0.5)));
	uint64_t now = time_of_frame(playback, from);

	if (timeline->zoom_ns && excess(now, timeline->from_ns) - 1 >= timeline->zoom_ns) {
		playback->target = byte_store_frame_at(playback->store, anchor_ns);
		timeline->playing = timeline->following = false;
	}
}

static void start_totals(struct playback *playback, uint64_t number)
{
	playback->totals.chosen = number;
	playback->must_seek |= shows_totals(playback);
	tui_say(playback->tui, false, "Totals now start at %s frame%s.",
		number ? "this" : "the first", shows_totals(playback) ? "" : ". T shows them");
}

void playback_travel(struct playback *playback, const struct request *request, uint64_t from)
{
	struct timeline *timeline = &playback->context->timeline;
	const struct extent *extent = &playback->extent;
	enum travel how = request->travel.how;
	double amount = request->travel.amount;

	from = playback->target        ? playback->target
	       : playback->totals.goal ? playback->totals.goal
				       : from;
	if (how != TRAVEL_SPEED && how != TRAVEL_ZOOM && how != TRAVEL_START_TOTALS) {
		timeline->following = false;
		finder_cancel(&playback->finder);
	}
	switch (how) {
	case TRAVEL_STEP:
		timeline->playing = false;
		if (amount < 0 && from <= extent->first.number)
			tui_say(playback->tui, false, "This is the first frame.");
		playback->target = amount < 0 ? MAX(excess(from, (uint64_t)-amount),
						    MAX(extent->first.number, 1))
					      : from + (uint64_t)amount;
		break;
	case TRAVEL_POINT:
		timeline->playing = false;
		playback->target =
			request->travel.frame
				? request->travel.frame
				: byte_store_frame_at(playback->store, request->travel.time_ns);
		break;
	case TRAVEL_PEAK:
	case TRAVEL_ALERT:
	case TRAVEL_NAME:
		timeline->playing = false;
		finder_ask(&playback->finder, request, from);
		/* The next key may be waiting, and is to go on from the answer to this one. */
		if (playback->finder.loaded)
			find(playback);
		break;
	case TRAVEL_ZOOM:
		zoom(playback, request, from);
		break;
	case TRAVEL_START_TOTALS:
		start_totals(playback, amount > 0 ? from : 0);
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
	playback->must_seek |= !shows_totals(playback);
	source->pipeline.model_options.totals = totals;
	if (!source->pipeline.frame)
		return;
	model_describe(source->pipeline.model, &(struct tick){ .number = 0 });
	tui_relist(playback->tui);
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

static bool move(struct playback *playback)
{
	struct replay_source *source = &playback->source;
	struct timeline *timeline = &playback->context->timeline;
	uint64_t shown = source->pipeline.frame ? source->pipeline.frame->number : 0, frames;
	uint64_t target = playback->target ? playback->target : playback->totals.goal;
	bool asked = target;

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

bool playback_advance(struct playback *playback)
{
	struct error *answer = &playback->finder.answer;

	byte_store_refresh(playback->store);
	playback->extent = byte_store_extent(playback->store);
	bool changed = move(playback);

	changed |= !playback->totals.goal && find(playback);
	changed |= playback->target && move(playback);
	if (*answer->text && !playback->totals.goal) {
		tui_say(playback->tui, false, "%s", answer->text);
		*answer->text = '\0';
		changed = true;
	}
	return changed;
}

uint64_t playback_due(const struct playback *playback)
{
	const struct timeline *timeline = &playback->context->timeline;

	if (playback->totals.goal ||
	    (playback->extent.first.number && finder_is_busy(&playback->finder)))
		return now_ns();
	return timeline->playing && !timeline->following ? playback->due : NEVER;
}

/* A zoomed graph stays still until the frame on show leaves it, and then has that in its middle. */
static void place_graph(struct timeline *timeline, uint64_t shown_ns)
{
	uint64_t start_ns = excess(timeline->first_ns, timeline->interval_ns);
	uint64_t span = timeline->zoom_ns;

	if (span >= timeline->last_ns - start_ns)
		span = timeline->zoom_ns = 0;
	if (shown_ns <= timeline->from_ns || shown_ns > timeline->from_ns + span)
		timeline->from_ns = excess(shown_ns, span / 2);
	timeline->from_ns =
		span ? MAX(MIN(timeline->from_ns, timeline->last_ns - span), start_ns) : start_ns;
	timeline->to_ns = span ? timeline->from_ns + span : timeline->last_ns;
}

static void describe_work(struct playback *playback)
{
	struct timeline *timeline = &playback->context->timeline;
	uint64_t first = playback->totals.first, goal = playback->totals.goal;

	choose_column(playback);
	finder_describe(&playback->finder, &playback->extent, timeline);
	timeline->totals_from_ns = shows_totals(playback) ? playback->totals.from_ns : 0;
	place_graph(timeline, goal ? time_of_frame(playback, goal) : timeline->now_ns);
	if (!goal)
		return;
	timeline->work = "adding up";
	timeline->progress = (double)excess(playback->source.pipeline.frame->number, first) /
			     (double)MAX(excess(goal, first), 1);
}

void playback_describe(struct playback *playback)
{
	const struct recorded_tick *recorded = playback->source.recorded;
	struct tui_context *context = playback->context;
	struct timeline *timeline = &context->timeline;

	timeline->now_ns = recorded->time_ns;
	timeline->first_ns = playback->extent.earliest_ns;
	timeline->last_ns = playback->extent.latest_ns;
	timeline->interval_ns = recorded->about->delay_ns;
	timeline->memory_unread = recorded->about->memory_unread;
	describe_work(playback);
	context->delay = ns_to_seconds(recorded->about->delay_ns);
	text_copy(context->notice, sizeof(context->notice), recorded->about->notice);
	text_copy(context->machine, sizeof(context->machine), recorded->about->platform);
	if (tui_focus(playback->tui).on_counters) {
		about_page(&context->counters, recorded, &playback->extent);
		about_parts(&context->counters, playback->store, recorded->about->delay_ns);
	}
}
