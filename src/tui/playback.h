/* Moves the screen through a store: the history for rewind, or a recording for replay. */
#pragma once

#include "pipeline/player.h"
#include "process/signals.h"
#include "tui/tui.h"

struct playback {
	struct player player;
	struct byte_store *store;
	struct tui *tui;
	struct tui_context *context;
	struct extent extent;
	bool growing;    /* more frames may come */
	uint64_t target; /* the frame to go to, or 0. Keys that come together make one move */
	bool afresh;     /* jump even if it is near */
	uint64_t first;  /* the frame that the model started with */
	bool plan_changed;
	uint64_t due; /* of the next frame, when playing */
};

void playback_init(struct playback *playback, struct byte_store *store, const struct replan *replan,
		   struct tui *tui, struct tui_context *context);

/* Takes note of a move from that frame. */
void playback_travel(struct playback *playback, const struct request *request, uint64_t from);

/* Notices new frames, and makes the move that was asked for or is due. Gives whether it did. */
bool playback_advance(struct playback *playback);
uint64_t playback_due(const struct playback *playback);

/* Brings the context up to date for drawing. */
void playback_describe(struct playback *playback);

/* Ctrl-Z and resizes, for either loop. */
void screen_follow_signals(struct signals signals);
