/* Playback moves the screen through stored frames: rewind's history, or a recording. */
#pragma once

#include "pipeline/replay_source.h"
#include "tui/tui.h"

struct playback {
	struct replay_source source;
	struct sink sink; /* It passes every frame on the way to the target to the graphs. */
	struct byte_store *store;
	struct tui *tui;
	struct tui_context *context;
	struct extent extent;
	bool growing;    /* More frames may come. */
	uint64_t target; /* Keys that come together add up to this frame. 0 means no move. */
	bool must_seek;  /* A change, as of the columns, needs a seek even to a near frame. */
	uint64_t first;  /* The model started with this frame. */
	bool plan_changed;
	uint64_t due; /* While playing, the next frame is shown at this time. */
};

void playback_init(struct playback *playback, struct byte_store *store, const struct replan *replan,
		   struct tui *tui, struct tui_context *context);

/* Sets the target for a move that starts at frame `from`. playback_advance makes the move. */
void playback_travel(struct playback *playback, const struct request *request, uint64_t from);

/* Checks for new frames, and makes any move that is requested or due. Returns whether it moved. */
bool playback_advance(struct playback *playback);
uint64_t playback_due(const struct playback *playback);

/* Brings the context up to date for drawing. */
void playback_describe(struct playback *playback);
