/* Playback moves the screen through stored frames: rewind's history, or a recording. */
#pragma once

#include "pipeline/replay_source.h"
#include "tui/finder.h"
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
	struct finder finder;
	struct {
		uint64_t chosen;  /* the frame that they are to start with, or 0 for the first */
		uint64_t first;   /* The model started with this frame. */
		uint64_t from_ns; /* later than that frame's start if the events have changed since
				   */
		uint64_t
			goal; /* The frames up to this one are still being added, unless it is 0. */
	} totals;
	bool plan_changed;
	uint64_t due; /* While playing, the next frame is shown at this time. */
};

/* `replan` and `filter` may be NULL. */
void playback_init(struct playback *playback, struct byte_store *store, const struct replan *replan,
		   const struct tick_filter *filter, struct tui *tui, struct tui_context *context);
void playback_done(struct playback *playback);

/* Sets the target for a move that starts at frame `from`. playback_advance makes the move. */
void playback_travel(struct playback *playback, const struct request *request, uint64_t from);

/*
 * Checks for new frames, makes any move that is requested or due, and takes a short step of any
 * longer work. Returns whether the screen has changed.
 */
bool playback_advance(struct playback *playback);
uint64_t playback_due(const struct playback *playback);

/* Brings the context up to date for drawing. */
void playback_describe(struct playback *playback);
