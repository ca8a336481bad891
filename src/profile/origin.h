/* Where an object's symbols are read from. It is found while the process lives, and held open. */
#pragma once

#include <time.h>

#include "counter/ring_record.h"
#include "profile/symtab.h"

enum object_kind {
	OBJECT_LABEL, /* only a name */
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_KERNEL,
	OBJECT_JIT, /* a process's anonymous code */
};

struct origin {
	enum object_kind kind;
	int fd;        /* a file's, or -1 */
	int directory; /* a file's root or a JIT's /tmp, where that is not ptop's own; or -1 */
	int mounts;    /* its namespace, whose end would take the mounts from under that root */
	struct timespec modified;
	const char *problem;
	char map_path[32]; /* the rest is for a JIT */
	uid_t owner;
	time_t born;
	off_t size_read;
};

/* A mapping, as one thread has it. */
struct sighting {
	pid_t pid, tid;
	uint64_t start, end;
};

void origin_find_file(struct origin *origin, const char *path, const struct file_identity *file,
		      const struct sighting *sighting);

/* `since` is a time at which the process did not yet exist, for when it has already ended. */
void origin_find_jit(struct origin *origin, const struct sighting *sighting, time_t since);

/* May take long. False if a JIT's map is as it was at the last read. Sets `problem`. */
bool origin_read(struct origin *origin, const char *path, struct symtab *table);
void origin_done(struct origin *origin);

/* For when a copy has taken over its descriptors. */
static inline void origin_disown(struct origin *origin)
{
	origin->fd = origin->directory = origin->mounts = -1;
}
