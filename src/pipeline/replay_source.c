#include "pipeline/replay_source.h"

#include <inttypes.h>

#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

void replay_source_warn(const struct replay_source *replay, struct error *message)
{
	error_prefix(message, "%s: ", replay->input->name);
	report(message, 0);
}

bool replay_source_take_damage(struct replay_source *replay, struct error *message)
{
	struct damage damage = recording_take_damage(replay->recording);

	if (!damage.cause)
		return false;
	const struct part *part = byte_store_part_at(replay->store, damage.offset);

	if (part && part->file)
		error_set(message, "damaged at byte %" PRIu64 " of %s (%s)",
			  excess(damage.offset, part->begin), part->file, damage.cause);
	else
		error_set(message, "damaged at byte %" PRIu64 " (%s)", damage.offset, damage.cause);
	if (damage.frames)
		text_append(message->text, sizeof(message->text), ": %" PRIu64 " frame%s lost",
			    damage.frames, damage.frames == 1 ? " is" : "s are");
	return true;
}

static void report_damage(struct replay_source *replay, bool more_follows)
{
	struct byte_store *store = &replay->input->store;
	struct error message;

	if (replay_source_take_damage(replay, &message)) {
		replay_source_warn(replay, &message);
		/* Damage at the very end cannot be told from the cut that a crash leaves. */
		replay->damaged |= more_follows || recording_at_end(replay->recording);
	}
	if (store->error) {
		error_set(&message, "%s", strerror(store->error));
		replay_source_warn(replay, &message);
		store->error = 0;
		replay->damaged = true;
	}
}

static bool read_tick(struct replay_source *replay)
{
	const struct recorded_tick *recorded;

	while (!(recorded = recording_next(replay->recording, replay->last_frame)) &&
	       replay->input &&
	       recording_input_read(replay->input, recording_offset(replay->recording)))
		continue;
	if (replay->input)
		report_damage(replay, recorded);
	replay->exhausted = !recorded;
	if (recorded)
		replay->recorded = recorded;
	return recorded;
}

bool replay_source_peek(struct replay_source *replay)
{
	replay->held = replay->held || read_tick(replay);
	while (replay->held && !replay->past_from && replay->recorded->time_ns < replay->from_ns)
		replay->held = read_tick(replay);
	replay->past_from |= replay->held && replay->from_ns;
	return replay->held;
}

static bool next(struct source *source, struct source_tick *tick)
{
	struct replay_source *replay = CONTAINER_OF(source, struct replay_source, source);

	if (!replay_source_peek(replay))
		return false;
	const struct recorded_tick *recorded = replay->recorded;
	bool new_plan = recorded->new_plan || replay->sought;

	replay->replan_failed = false;
	if (new_plan) {
		plan_free(replay->own_plan);
		replay->own_plan = NULL;
		replay->replan_failed =
			replay->replan &&
			!replan_make(replay->replan, recorded, &replay->own_plan, &replay->error);
	}
	*tick = (struct source_tick){
		.tick = tick_filter_apply(replay->filter, recorded->tick, &replay->filtered),
		.plan = replay->own_plan ? replay->own_plan : recorded->plan,
		.about = recorded->about,
		.new_plan = new_plan,
		.jumped = replay->sought,
	};
	replay->held = replay->sought = false;
	return true;
}

void replay_source_init(struct replay_source *replay, struct byte_store *store,
			const struct replan *replan, struct model_options options)
{
	static const struct source_ops ops = { .next = next };

	*replay = (struct replay_source){
		.source.ops = &ops,
		.store = store,
		.recording = recording_new(store),
		.replan = replan,
		.last_frame = UINT64_MAX,
		.sought = true,
	};
	pipeline_init(&replay->pipeline, &replay->source, options);
}

void replay_source_done(struct replay_source *replay)
{
	pipeline_done(&replay->pipeline);
	plan_free(replay->own_plan);
	filtered_tick_done(&replay->filtered);
	recording_free(replay->recording);
	*replay = (struct replay_source){ .recording = NULL };
}

void replay_source_seek(struct replay_source *replay, uint64_t number)
{
	recording_seek(replay->recording, number);
	replay->held = replay->past_from = false;
	replay->sought = true;
}

const struct frame *replay_source_read(struct replay_source *replay, uint64_t first, uint64_t last)
{
	const struct frame *latest = replay->pipeline.frame;

	if (replay->sought || !latest || latest->number + 1 != first)
		replay_source_seek(replay, first);
	replay->last_frame = last;
	bool found = pipeline_step(&replay->pipeline);

	if (!*replay->passed_damage.text)
		replay_source_take_damage(replay, &replay->passed_damage);
	return found ? replay->pipeline.frame : NULL;
}
