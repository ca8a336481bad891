/* Accounts for the files that recorders have finished in a folder, and deletes the oldest. */
#pragma once

#include "store/folder.h"
#include "store/keep.h"

struct kept_file {
	struct folder_file file;
	uint64_t room;
	int64_t finished_ns; /* by CLOCK_BOOTTIME, so that a step of the clock ages nothing */
};

struct retention {
	int folder;
	struct keep keep;
	VEC(struct kept_file) files; /* oldest first */
	uint64_t room, most_room;    /* that they take now, and have ever taken */
	uint64_t sequence;           /* the highest that a name has had */
};

/* The room that a file of this size takes, in whole blocks. */
uint64_t room_for(uint64_t size);

/* Takes over the files of earlier recorders, in place of any that it had. Sets errno on failure. */
bool retention_adopt(struct retention *retention, int folder);
void retention_add(struct retention *retention, const struct folder_file *file, uint64_t size);
void retention_done(struct retention *retention);

/* Deletes what is too old, and what must go for an open file of this size. False if it cannot fit.
 */
bool retention_make_room(struct retention *retention, uint64_t size);

/* Deletes one file because the disk is full, and returns false if none should go. */
bool retention_yield(struct retention *retention);
