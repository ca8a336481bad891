#include "store/retention.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/message.h"

#define BLOCK_BYTES 4096

uint64_t room_for(uint64_t size)
{
	return (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

/* The name is not proof enough. A crash can leave a file empty, or with zeroes at its start. */
static bool is_recording(int folder, const char *name, struct stat *status)
{
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	uint8_t start[SIGNATURE_SIZE];
	struct span signature = { start, sizeof(start) };
	struct error ignored;

	if (fd < 0)
		return false;
	bool found = !fstat(fd, status) && S_ISREG(status->st_mode) &&
		     (!status->st_size ||
		      (read(fd, start, sizeof(start)) == sizeof(start) &&
		       (signature_check(signature, &ignored) || signature_is_newer(signature) ||
			signature_is_spoilt(signature))));

	close(fd);
	return found;
}

void retention_add(struct retention *retention, const struct folder_file *file, uint64_t size)
{
	*vec_push(&retention->files) =
		(struct kept_file){ *file, room_for(size), (int64_t)clock_ns(CLOCK_BOOTTIME) };
	retention->room += room_for(size);
	retention->most_room = MAX(retention->most_room, retention->room);
}

bool retention_adopt(struct retention *retention, int folder)
{
	folder_files found = { 0 };
	struct stat status;

	if (!folder_list(folder, &found))
		return false;
	retention->folder = folder;
	retention->files.len = retention->room = retention->most_room = 0;
	vec_each(file, &found) {
		retention->sequence = MAX(retention->sequence, file->sequence);
		if (!is_recording(folder, file->name, &status))
			continue;
		retention_add(retention, file, (uint64_t)status.st_size);
		retention->files.items[retention->files.len - 1].finished_ns -=
			(int64_t)excess(clock_ns(CLOCK_REALTIME), timespec_to_ns(status.st_mtim));
	}
	vec_free(&found);
	/* A file that a wrong clock dated in the future is as old as the one after it. */
	for (size_t i = retention->files.len; i > 1; i--) {
		struct kept_file *file = &retention->files.items[i - 2];

		file->finished_ns = MIN(file[0].finished_ns, file[1].finished_ns);
	}
	return true;
}

void retention_done(struct retention *retention)
{
	vec_free(&retention->files);
}

/* A file that cannot be deleted goes on counting towards the size. */
static void delete_oldest(struct retention *retention)
{
	struct kept_file *oldest = retention->files.items;
	struct error message;

	if (!unlinkat(retention->folder, oldest->file.name, 0) || errno == ENOENT) {
		retention->room -= oldest->room;
	} else {
		error_set(&message, "cannot delete %s: %s", oldest->file.name, strerror(errno));
		report(&message, 0);
	}
	memmove(oldest, oldest + 1, --retention->files.len * sizeof(*oldest));
}

static bool fits(const struct retention *retention, uint64_t room)
{
	return !retention->keep.bytes || room <= retention->keep.bytes;
}

static bool has_expired(const struct retention *retention, const struct kept_file *file)
{
	return retention->keep.age_ns && (int64_t)clock_ns(CLOCK_BOOTTIME) - file->finished_ns >
						 (int64_t)retention->keep.age_ns;
}

bool retention_make_room(struct retention *retention, uint64_t size)
{
	if (!fits(retention, room_for(size)))
		return false;
	while (retention->files.len && (!fits(retention, retention->room + room_for(size)) ||
					has_expired(retention, retention->files.items)))
		delete_oldest(retention);
	return fits(retention, retention->room + room_for(size));
}

/* A program that fills the disk takes all that is freed, so half of the history is not given up. */
bool retention_yield(struct retention *retention)
{
	if (!retention->files.len ||
	    retention->room - retention->files.items[0].room < retention->most_room / 2)
		return false;
	delete_oldest(retention);
	return true;
}
