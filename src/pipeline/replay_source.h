/* The source that reads a recording, from a file, a stream or rewind's memory. */
#pragma once

#include "pipeline/pipeline.h"
#include "pipeline/replan.h"
#include "pipeline/tick_filter.h"
#include "store/input.h"

struct replay_source {
	struct source source;
	struct pipeline pipeline; /* that this source feeds */
	struct byte_store *store;
	struct recording *recording;
	const struct replan *replan;      /* NULL: always the recorded plans */
	const struct tick_filter *filter; /* NULL: whole ticks */
	struct filtered_tick filtered;
	/* If this is set, the source waits for a stream, and reports damage on standard error. */
	struct recording_input *input;
	uint64_t from_ns;    /* earlier frames are passed over */
	bool past_from;      /* but not once that time is reached, since the clock may go back */
	uint64_t last_frame; /* the number of the last that may be given */
	struct plan *own_plan;
	const struct recorded_tick *recorded; /* the latest that was read; NULL before the first */
	bool held;                            /* it has been read ahead, and not given yet */
	bool exhausted;                       /* the last try to read found nothing */
	bool sought;                          /* the next tick does not follow the last */
	bool replan_failed; /* so the recorded plan is in use, for the reason in `error` */
	bool damaged;       /* damage has been reported */
	struct error error;
	struct error passed_damage; /* the first that replay_source_read met; may be empty */
};

void replay_source_init(struct replay_source *replay, struct byte_store *store,
			const struct replan *replan, struct model_options options);
void replay_source_done(struct replay_source *replay);

/* Reads the next tick into `recorded`, and keeps it for the pipeline. False if there is none. */
bool replay_source_peek(struct replay_source *replay);
void replay_source_seek(struct replay_source *replay, uint64_t number);

/* Makes the first intact frame from `first` to `last`, or gives NULL. It seeks only if it must. */
const struct frame *replay_source_read(struct replay_source *replay, uint64_t first, uint64_t last);

/* Describes the damage that has been passed over since the last call, if there was any. */
bool replay_source_take_damage(struct replay_source *replay, struct error *message);

/* Prints a message about the input on standard error. */
void replay_source_warn(const struct replay_source *replay, struct error *message);
