#include "store/byte_store.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/folder.h"
#include "store/part.h"
#include "util/clock.h"

/* A full buffer discards an eighth of its bytes at once, so that it seldom has to move the rest. */
#define DISCARD_DIVISOR 8

void byte_store_init_file(struct byte_store *store, int fd, uint64_t begin)
{
	*store = (struct byte_store){ .fd = fd, .begin = begin, .end = begin };
	byte_store_refresh(store);
}

void byte_store_init_memory(struct byte_store *store, size_t capacity)
{
	*store = (struct byte_store){ .fd = -1,
				      .memory = xreallocarray(NULL, capacity + 1, 1),
				      .capacity = capacity };
}

void byte_store_done(struct byte_store *store)
{
	vec_each(part, &store->parts)
		free(part->file);
	vec_free(&store->parts);
	if (store->is_folder && store->folder.fd >= 0)
		close(store->folder.fd);
	store->folder.fd = -1;
	free(store->memory);
	store->memory = NULL;
}

void byte_store_refresh(struct byte_store *store)
{
	struct error ignored;
	struct stat status;

	if (store->fd < 0 || store->cut)
		return;
	if (store->is_folder) {
		folder_refresh(store, &ignored);
	} else if (!fstat(store->fd, &status) && (uint64_t)status.st_size != store->end) {
		/* A file that was emptied under its recorder starts afresh. */
		if ((uint64_t)status.st_size < store->end)
			store->parts.len = 0;
		store->end = MAX((uint64_t)status.st_size, store->begin);
		byte_store_find_joins(store);
	}
}

static void discard_before(struct byte_store *store, uint64_t offset)
{
	if (offset <= store->begin)
		return;
	memmove(store->memory, store->memory + (offset - store->begin),
		(size_t)(store->end - offset));
	store->begin = offset;
}

void byte_store_append(struct byte_store *store, struct span more, uint64_t keep)
{
	uint64_t end = store->end + more.len;

	if (end - store->begin > store->capacity) {
		uint64_t wanted = end - (store->capacity - store->capacity / DISCARD_DIVISOR);

		discard_before(store, MIN(MIN(wanted, keep), store->end));
	}
	if (end - store->begin > store->capacity && keep > store->end) {
		store->begin = store->end = end;
		return;
	}
	if (end - store->begin > store->capacity) {
		store->capacity = 2 * (size_t)(end - store->begin);
		store->memory = xreallocarray(store->memory, store->capacity, 1);
	}
	if (more.len)
		memcpy(store->memory + (store->end - store->begin), more.at, more.len);
	store->end = end;
}

bool byte_store_read(struct byte_store *store, uint64_t offset, void *into, size_t size)
{
	if (offset < store->begin || size > excess(store->end, offset))
		return false;
	if (store->is_folder)
		return folder_read(store, offset, into, size);
	if (store->fd < 0) {
		memcpy(into, store->memory + (offset - store->begin), size);
		return true;
	}
	ssize_t got = pread(store->fd, into, size, (off_t)offset);

	if (got < 0)
		store->error = errno;
	return got == (ssize_t)size;
}
