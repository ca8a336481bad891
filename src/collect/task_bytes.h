/* The bytes that tasks read from storage and write to it, for either engine. */
#pragma once

#include "collect/engine.h"
#include "model/frame.h"

struct bytes_seen;

struct task_bytes {
	struct bytes_seen *all;
	bool all_are_new;   /* no task is older than the first tick's interval */
	uint64_t ticked_at; /* since boot; 0 unless the last tick read any */
};

/* Fills the tick's readings. `known` holds the tasks that earlier ticks described. */
void task_bytes_tick(struct task_bytes *bytes, const struct plan *plan,
		     const struct collector_wants *wants, const struct task *known,
		     struct tick *tick);
void task_bytes_done(struct task_bytes *bytes);
