/* Rewind is a sink that keeps a recording in memory, and lets the live screen play it back. */
#pragma once

#include "pipeline/monitor.h"
#include "store/recorder.h"
#include "tui/playback.h"

struct rewind {
	struct sink sink;
	struct monitor *monitor;
	struct tui *tui;
	struct tui_context *context;
	struct recorder *recorder; /* It is NULL if the budget is 0. */
	struct byte_store history;
	struct playback playback; /* It has a recording only while the past is shown. */
};

void rewind_init(struct rewind *rewind, struct monitor *monitor, struct tui *tui,
		 struct tui_context *context);
void rewind_done(struct rewind *rewind);

/* Returns to live. A different budget also empties the history. */
void rewind_set_budget(struct rewind *rewind, size_t budget);

void rewind_travel(struct rewind *rewind, const struct request *request);
void rewind_save(struct rewind *rewind);

/* Makes any move that is requested or due, and returns whether there was one. */
bool rewind_advance(struct rewind *rewind);
uint64_t rewind_due(const struct rewind *rewind);
void rewind_stop(struct rewind *rewind);
