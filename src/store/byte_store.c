#include "store/byte_store.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"

/* Forgetting this share of the memory at once keeps the moves rare. */
#define FORGOTTEN_SHARE 8

void tape_init_file(struct tape *tape, int fd, uint64_t begin)
{
	*tape = (struct tape){ fd, begin, begin };
	tape_refresh(tape);
}

void tape_init_memory(struct tape *tape, size_t capacity)
{
	*tape = (struct tape){ -1, .memory = xreallocarray(NULL, capacity + 1, 1),
			       .capacity = capacity };
}

void tape_done(struct tape *tape)
{
	free(tape->memory);
	tape->memory = NULL;
}

void tape_refresh(struct tape *tape)
{
	struct stat status;

	if (tape->fd >= 0 && !fstat(tape->fd, &status))
		tape->end = MAX((uint64_t)status.st_size, tape->begin);
}

static void forget_before(struct tape *tape, uint64_t offset)
{
	if (offset <= tape->begin)
		return;
	memmove(tape->memory, tape->memory + (offset - tape->begin), (size_t)(tape->end - offset));
	tape->begin = offset;
}

void tape_append(struct tape *tape, struct span more, uint64_t keep)
{
	uint64_t end = tape->end + more.len;

	if (end - tape->begin > tape->capacity) {
		uint64_t wanted = end - (tape->capacity - tape->capacity / FORGOTTEN_SHARE);

		forget_before(tape, MIN(MIN(wanted, keep), tape->end));
	}
	if (end - tape->begin > tape->capacity && keep > tape->end) {
		tape->begin = tape->end = end;
		return;
	}
	if (end - tape->begin > tape->capacity) {
		tape->capacity = 2 * (size_t)(end - tape->begin);
		tape->memory = xreallocarray(tape->memory, tape->capacity, 1);
	}
	if (more.len)
		memcpy(tape->memory + (tape->end - tape->begin), more.at, more.len);
	tape->end = end;
}

bool tape_read(struct tape *tape, uint64_t offset, void *into, size_t size)
{
	if (offset < tape->begin || size > excess(tape->end, offset))
		return false;
	if (tape->fd < 0) {
		memcpy(into, tape->memory + (offset - tape->begin), size);
		return true;
	}
	ssize_t got = pread(tape->fd, into, size, (off_t)offset);

	if (got < 0)
		tape->error = errno;
	return got == (ssize_t)size;
}
