/* Moves the screen through a store: the history for rewind, or a recording for replay. */
#pragma once

#include "pipeline/replay_source.h"
#include "tui/tui.h"

struct playback {
	struct replay_source source;
	struct sink sink; /* gives the screen every frame on the way to the one to be shown */
	struct byte_store *store;
	struct tui *tui;
	struct tui_context *context;
	struct extent extent;
	bool growing;    /* more frames may come */
	uint64_t target; /* the frame to go to, or 0. Keys that come together make one move */
	bool must_seek;  /* even if the frame is near, as when the columns have changed */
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
