/* Reads ticks from a byte store. The bytes may be untrusted or damaged, and more may arrive. */
#pragma once

#include "store/about.h"
#include "store/part.h"

struct recording;

/* Everything that it points to is valid until the next tick is read. */
struct recorded_tick {
	const struct about *about;
	const struct plan *plan;
	bool new_plan;
	const struct tick *tick; /* with every task, not only the changed ones */
	uint64_t time_ns;        /* from the record's header */
	struct gap gap;          /* between the tick that was read before it and this one */
};

struct damage {
	uint64_t offset;
	uint64_t frames;   /* how many were lost */
	const char *cause; /* NULL if there is no damage */
};

/* The first and last frames that a seek can reach. Their numbers are 0 if there are none. */
struct extent {
	struct record_header first, last;
	uint64_t earliest_ns, latest_ns; /* their times, unless the clock was set back */
	bool finished;                   /* it has an end record */
};

struct recording *recording_new(struct byte_store *store);
void recording_free(struct recording *recording);

/* Returns the next intact frame, or NULL if none has arrived or its number is above `last`. */
const struct recorded_tick *recording_next(struct recording *recording, uint64_t last);

/* Makes recording_next return that frame, or the first intact one after it. */
void recording_seek(struct recording *recording, uint64_t number);

/* Appends what one record of alerts holds, wherever it is. False if it is damaged. */
bool recording_read_alerts(struct recording *recording, const struct record_header *record,
			   struct fired *fired);

/* Returns the damage that was skipped since the last call. */
struct damage recording_take_damage(struct recording *recording);

/* Whether reading has reached the end record. */
bool recording_at_end(const struct recording *recording);

/* Returns the offset of the first unread byte. */
uint64_t recording_offset(const struct recording *recording);

struct extent byte_store_extent(struct byte_store *store);

/* Returns the number of the frame whose interval holds that time. It may be outside the extent. */
uint64_t byte_store_frame_at(struct byte_store *store, uint64_t time_ns);
