/* The pipeline from a store to frames, as the monitor is the one from the kernel. */
#pragma once

#include "pipeline/replan.h"

struct player {
	struct recording *recording;
	const struct replan *replan; /* NULL: always the recorded plans */
	struct model_options model_options;
	struct model *model;
	struct plan *own_plan;
	bool sought;
	/* These are of the latest frame, and NULL before the first. */
	const struct frame *frame;
	const struct recorded_tick *recorded;
	bool jumped, new_plan;
	bool replan_failed; /* so the recorded plan is in use, for the reason in `error` */
	struct error error;
};

void player_init(struct player *player, struct byte_store *store, const struct replan *replan,
		 struct model_options options);
void player_done(struct player *player);

/* Takes the next frame, unless its number is above `last`. If it does not, the old one stays. */
bool player_next(struct player *player, uint64_t last);
void player_seek(struct player *player, uint64_t number);

/* Works out the latest frame again, as the first. */
void player_restart(struct player *player);

/* Puts into words what has been passed over since the last call, if anything has. */
bool player_take_damage(struct player *player, struct error *message);
