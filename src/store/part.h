/*
 * A part is a stretch of a store that one recorder wrote without a break: a file of a folder, or
 * one of several recordings that were joined. Frames are renumbered to rise through all the parts.
 */
#pragma once

#include "store/record.h"

struct part {
	uint64_t begin, end;              /* offsets in the store */
	struct record_header first, last; /* its first and last whole records */
	uint64_t shift;                   /* what is added to the numbers in its headers */
	uint64_t run;                     /* how often the recorder was restarted before it */
	bool continues;                   /* its first frame is the next of the part before it */
	bool deleted;                     /* its file is gone */
	char *file;                       /* its name in the folder, or NULL */
};

/* A time for which there are no frames. It ends before it starts if the clock was set back. */
struct gap {
	uint64_t from_ns, to_ns; /* the times of the frames on either side; 0 if there is no gap */
};

/* Returns the part that holds the offset, or NULL if the store has no parts. */
struct part *byte_store_part_at(const struct byte_store *store, uint64_t offset);

/* Returns the newest part that holds the time, or else the nearest after it, or else the last. */
const struct part *byte_store_part_of_time(const struct byte_store *store, uint64_t time_ns);

/* Adds a part at the end. `first` has the number that its header holds. */
struct part *byte_store_add_part(struct byte_store *store, uint64_t begin,
				 const struct record_header *first);

/* Forgets the oldest parts, up to the one that holds the store's first byte. */
void byte_store_drop_old_parts(struct byte_store *store);

/* Looks through the bytes that are new for places where another recording starts. */
void byte_store_find_joins(struct byte_store *store);

/* Ends the store for good after this record. */
void byte_store_cut_after(struct byte_store *store, const struct record_header *record);

/* Whether two frames of one run are too far apart, or in the wrong order, to be neighbours. */
bool clock_jumped(uint64_t before_ns, uint64_t after_ns, uint64_t interval_ns);

/* Whether there is a gap before the part with that index. */
bool byte_store_gap_before(const struct byte_store *store, size_t index, uint64_t delay_ns,
			   struct gap *gap);
