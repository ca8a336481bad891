/*
 * The one loop. It takes ticks from a source, has the model turn each into a frame, and gives the
 * frame to every sink. Between ticks it sleeps until a sink's descriptor is ready, a signal comes,
 * or something is due. Any operation of a source or a sink may be NULL, except `next`.
 */
#pragma once

#include <stddef.h>

#include "model/model.h"
#include "model/rules.h"
#include "process/signals.h"

#define MAX_SINKS 4
#define FDS_FOR_A_SINK 4

/* The structure that holds a source or a sink as its `member`. */
#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

struct about;
struct pipeline;

/* What the loop is asked to do after it wakes. If the answers differ, the later one here wins. */
enum loop_step {
	LOOP_CONTINUE,
	LOOP_STOP,
	LOOP_LAST_FRAME, /* take one more frame now, and then stop */
};

/* What it points to must last until the source gives the next one. */
struct source_tick {
	const struct tick *tick;
	const struct plan *plan;
	const struct about *about; /* what a recording says of itself; NULL under `stat` */
	bool new_plan;
	bool jumped; /* it does not follow the last tick, so the model forgets all that it knew */
};

struct source {
	const struct source_ops *ops;
	uint64_t due; /* when the next tick is to be taken; the source keeps this up to date */
};

struct source_ops {
	/* Does what is due between ticks, and gives the time when more will be, or NEVER. */
	uint64_t (*service)(struct source *source);
	enum loop_step (*on_signals)(struct source *source, struct signals signals);
	/* False if there is no further tick. */
	bool (*next)(struct source *source, struct source_tick *tick);
	/* Acts on the alerts of the frame that has just been made, before the sinks get it. */
	void (*act)(struct source *source, struct fired *fired);
	/* Whether the tick that it has just given was the last. */
	bool (*finished)(const struct source *source);
};

struct sink {
	const struct sink_ops *ops;
};

struct sink_ops {
	/* Names up to FDS_FOR_A_SINK descriptors to wait for, and gives a deadline, or NEVER. */
	uint64_t (*prepare)(struct sink *sink, struct pollfd *fds);
	enum loop_step (*on_wake)(struct sink *sink, const struct pollfd *fds,
				  struct signals signals);
	/* Takes the pipeline's frame. False stops the loop, and keeps it from later sinks. */
	bool (*on_frame)(struct sink *sink, const struct pipeline *pipeline);
	/* Called once after the loop, if there was any frame. */
	void (*on_end)(struct sink *sink, const struct pipeline *pipeline);
};

/* Tests put a scripted clock in place of the real one. */
struct pipeline_clock {
	uint64_t (*now)(void);
	struct signals (*wait)(struct pollfd *fds, size_t count, uint64_t deadline);
};

struct pipeline {
	struct source *source;
	struct sink *sinks[MAX_SINKS];
	size_t sink_count;
	struct pipeline_clock clock;
	struct model_options model_options;
	struct model *model;
	struct rule_states rules;
	struct source_tick latest;
	const struct frame *frame; /* made from `latest`; NULL before the first */
	uint64_t frames;           /* that the loop has taken */
	uint64_t frame_limit;      /* 0 if there is none */
	bool paused;               /* no tick is taken when it is due */
	bool over; /* already true while sinks take a frame that is known to be last */
};

/* The pipeline must not move afterwards. */
void pipeline_init(struct pipeline *pipeline, struct source *source, struct model_options options);
void pipeline_done(struct pipeline *pipeline);

/* Sinks are called in the order in which they were added. */
void pipeline_add_sink(struct pipeline *pipeline, struct sink *sink);
void pipeline_run(struct pipeline *pipeline);

/* Takes one frame at once, outside the limit. A sink may call it, except from on_frame. */
bool pipeline_step(struct pipeline *pipeline);

/* An on_wake for a sink whose first descriptor is its output: it stops once the reader has left. */
enum loop_step sink_stop_without_reader(struct sink *sink, const struct pollfd *fds,
					struct signals signals);
