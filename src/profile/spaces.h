/* What each process has mapped, kept current from its records. */
#pragma once

#include "profile/object.h"

/* An address, in terms that outlast its process. */
struct location {
	struct object *object;
	uintptr_t offset; /* of this width so that a place has no padding, and can be hashed */
};

struct space;

struct spaces {
	struct objects objects;
	struct object *kernel, *unknown;
	struct space *by_pid;
	struct unwind_cache *rules; /* NULL until a stack is unwound */
	uint64_t previewed_until;   /* the time of the latest sample whose rules were read ahead */
};

void spaces_init(struct spaces *spaces, bool load_in_background);
void spaces_done(struct spaces *spaces);

/* Takes any record but a sample. */
void spaces_follow(struct spaces *spaces, const struct ring_record *record);

/* An address of a sample's; in `unknown` if nothing is mapped there. */
struct location spaces_locate(struct spaces *spaces, const struct ring_record *sample,
			      uint64_t address, enum level level);

/* The same, but it does not look for the object's file. */
struct location spaces_look_up(const struct spaces *spaces, const struct ring_record *sample,
			       uint64_t address, enum level level);

/* A label with the name of the sample's process. */
struct object *spaces_process(struct spaces *spaces, const struct ring_record *sample);
