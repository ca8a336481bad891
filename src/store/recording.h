/* Reads ticks from a store, which may come from anyone, be damaged, or still be growing. */
#pragma once

#include "store/about.h"
#include "store/record.h"

struct recording;

/* All of it lasts until the next one is read. */
struct recorded_tick {
	const struct about *about;
	const struct plan *plan;
	bool new_plan;
	const struct tick *tick; /* a whole one */
	uint64_t time_ns;        /* as its record has it */
};

struct damage {
	uint64_t offset;
	uint64_t frames;   /* that were lost */
	const char *cause; /* NULL if there is no damage */
};

/* The first and the last frame that can be looked for. The numbers are 0 if there is none. */
struct extent {
	struct record_header first, last;
	bool finished; /* the recorder said so */
};

struct recording *recording_new(struct byte_store *store);
void recording_free(struct recording *recording);

/* The next sound frame, if its number is no more than `last`. NULL if there is none, for now. */
const struct recorded_tick *recording_next(struct recording *recording, uint64_t last);

/* Makes that frame the next, or the first sound one after it. */
void recording_seek(struct recording *recording, uint64_t number);

/* What was passed over since the last call. */
struct damage recording_take_damage(struct recording *recording);

/* Whether reading has reached the recorder's own end. */
bool recording_at_end(const struct recording *recording);

/* The first byte that is still to be read. */
uint64_t recording_offset(const struct recording *recording);

struct extent byte_store_extent(struct byte_store *store);

/* The number of the frame whose interval holds that time. It may lie outside the extent. */
uint64_t byte_store_frame_at(struct byte_store *store, uint64_t time_ns);
