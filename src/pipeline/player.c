#include "pipeline/player.h"

#include <inttypes.h>

#include "util/text.h"

void player_init(struct player *player, struct byte_store *store, const struct replan *replan,
		 struct model_options options)
{
	*player = (struct player){ recording_new(store), replan, options, .sought = true };
}

void player_done(struct player *player)
{
	model_free(player->model);
	plan_free(player->own_plan);
	recording_free(player->recording);
	*player = (struct player){ .recording = NULL };
}

static void apply(struct player *player, const struct recorded_tick *recorded)
{
	player->recorded = recorded;
	player->jumped = player->sought;
	player->new_plan = recorded->new_plan || player->sought;
	player->sought = player->replan_failed = false;
	if (player->jumped) {
		model_free(player->model);
		player->model = model_new(&player->model_options);
	}
	if (player->new_plan) {
		model_forget_totals(player->model);
		plan_free(player->own_plan);
		player->own_plan = NULL;
		player->replan_failed =
			player->replan &&
			!replan_make(player->replan, recorded, &player->own_plan, &player->error);
	}
	player->frame =
		model_apply(player->model, player->own_plan ? player->own_plan : recorded->plan,
			    recorded->tick);
}

bool player_next(struct player *player, uint64_t last)
{
	const struct recorded_tick *recorded = recording_next(player->recording, last);

	if (recorded)
		apply(player, recorded);
	return recorded;
}

void player_restart(struct player *player)
{
	player->sought = true;
	apply(player, player->recorded);
}

void player_seek(struct player *player, uint64_t number)
{
	recording_seek(player->recording, number);
	player->sought = true;
}

bool player_take_damage(struct player *player, struct error *message)
{
	struct damage damage = recording_take_damage(player->recording);

	if (!damage.cause)
		return false;
	error_set(message, "damaged at byte %" PRIu64 " (%s)", damage.offset, damage.cause);
	if (damage.frames)
		text_append(message->text, sizeof(message->text), ": %" PRIu64 " frame%s lost",
			    damage.frames, damage.frames == 1 ? " is" : "s are");
	return true;
}
