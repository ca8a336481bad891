/* Rewind: a sink that keeps a recording in memory, and the screen's way into it and back. */
#pragma once

#include "pipeline/monitor.h"
#include "store/recorder.h"
#include "tui/playback.h"

struct rewind {
	struct sink sink;
	struct monitor *monitor;
	struct tui *tui;
	struct tui_context *context;
	struct recorder *recorder; /* NULL with no budget */
	struct byte_store history;
	struct playback playback; /* has a recording only from a step back until the return */
};

void rewind_init(struct rewind *rewind, struct monitor *monitor, struct tui *tui,
		 struct tui_context *context);
void rewind_done(struct rewind *rewind);

/* Returns to live. Another budget starts the history afresh. */
void rewind_set_budget(struct rewind *rewind, size_t budget);

void rewind_travel(struct rewind *rewind, const struct request *request);

/* Makes the move that was asked for or is due, and gives whether there was one. */
bool rewind_advance(struct rewind *rewind);
uint64_t rewind_due(const struct rewind *rewind);
void rewind_stop(struct rewind *rewind);
