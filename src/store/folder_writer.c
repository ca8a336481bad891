#include "store/folder_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/part.h"
#include "store/retention.h"
#include "store/syncer.h"
#include "util/clock.h"
#include "util/message.h"

#define FILES_KEPT 16 /* so a deletion takes about this share of the history */
#define MIN_FILE_BYTES (32U << 10)
#define MAX_FILE_BYTES (64U << 20)
#define MAX_FILE_NS (86400 * NS_PER_S)

/* The file that is being written. */
struct open_file {
	struct recorder *recorder; /* NULL if there is none */
	int fd;
	struct folder_file named;
	char *path;
	uint64_t frames, size, full_size;
	uint64_t first_ns, last_ns; /* the times of its frames */
};

struct folder_writer {
	const char *path;
	int folder;
	bool made_folder;
	struct recorder_options options;
	struct retention retention;
	struct syncer *syncer;
	struct open_file file;
	uint64_t lost; /* frames, since the latest that was written */
};

static bool open_folder(struct folder_writer *writer, struct error *error)
{
	const char *path = writer->path;

	writer->made_folder = !mkdir(path, 0700);
	int folder = writer->made_folder || errno == EEXIST
			     ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
			     : -1;

	/* Only a lock that another holds is a refusal, since some network file systems have none.
	 */
	if (folder >= 0 && !(flock(folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) &&
	    !faccessat(folder, ".", W_OK | X_OK, AT_EACCESS) &&
	    retention_adopt(&writer->retention, folder)) {
		if (writer->folder >= 0)
			close(writer->folder);
		writer->folder = folder;
		return true;
	}
	if (errno == EWOULDBLOCK)
		error_set(error, "%s is being recorded (stop that ptop, or choose another folder)",
			  path);
	else if (errno == ENOTDIR)
		error_set(error, "%s is not a folder, as --keep needs (choose another name)", path);
	else
		error_set(error, "cannot write to %s: %s", path, strerror(errno));
	if (folder >= 0)
		close(folder);
	return false;
}

struct folder_writer *folder_writer_open(const char *path, struct keep keep,
					 struct recorder_options options, struct error *error)
{
	struct folder_writer *writer = xcalloc(1, sizeof(*writer));

	*writer = (struct folder_writer){
		.path = path, .folder = -1, .options = options, .retention.keep = keep
	};
	if (!open_folder(writer, error)) {
		free(writer);
		return NULL;
	}
	writer->syncer = syncer_new();
	return writer;
}

static bool may_try_again(struct folder_writer *writer)
{
	int cause = errno;
	bool again = cause == EINTR ||
		     ((cause == ENOSPC || cause == EDQUOT) && retention_yield(&writer->retention));

	errno = cause;
	return again;
}

static bool cannot_write(const struct folder_writer *writer, struct error *error)
{
	return fail(error, "cannot write to %s: %s", writer->path, strerror(errno));
}

/* Unbuffered, so that a kill can lose only what this call had yet to write. */
static bool append(struct folder_writer *writer, struct span rest, struct error *error)
{
	struct open_file *file = &writer->file;

	if (!retention_make_room(&writer->retention, file->size + rest.len))
		return fail(error, "a frame does not fit in %s (raise --keep)", writer->path);
	while (rest.len) {
		ssize_t written = write(file->fd, rest.at, rest.len);

		if (written < 0 && !may_try_again(writer))
			return cannot_write(writer, error);
		written = MAX(written, 0);
		rest = (struct span){ rest.at + written, rest.len - (size_t)written };
		file->size += (size_t)written;
	}
	syncer_add(writer->syncer, file->path);
	return true;
}

static void close_file(struct folder_writer *writer)
{
	struct open_file *file = &writer->file;

	if (!file->recorder)
		return;
	close(file->fd);
	if (file->frames)
		retention_add(&writer->retention, &file->named, file->size);
	else
		unlinkat(writer->folder, file->named.name, 0);
	recorder_free(file->recorder);
	free(file->path);
	*file = (struct open_file){ .recorder = NULL };
}

static void finish_file(struct folder_writer *writer)
{
	struct error ignored;

	if (writer->file.recorder)
		append(writer, recorder_end(writer->file.recorder), &ignored);
	close_file(writer);
}

/* A disk that is smaller than --keep must hold several files too, or none could be deleted. */
static uint64_t full_size(const struct folder_writer *writer)
{
	uint64_t room = writer->retention.keep.bytes ? writer->retention.keep.bytes : UINT64_MAX;
	struct statvfs disk;

	if (!fstatvfs(writer->folder, &disk) && disk.f_blocks)
		room = MIN(room, (uint64_t)disk.f_bavail * disk.f_frsize + writer->retention.room);
	return MIN(MAX(room / FILES_KEPT, MIN_FILE_BYTES), MAX_FILE_BYTES);
}

static bool start_file(struct folder_writer *writer, uint64_t time_ns, struct error *error)
{
	struct stat status;
	bytes signature = { 0 };
	int fd;

	if ((fstat(writer->folder, &status) || !status.st_nlink) && !open_folder(writer, error))
		return false;
	struct folder_file named = folder_file_named(++writer->retention.sequence, time_ns);

	while ((fd = openat(writer->folder, named.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			    0600)) < 0)
		if (!may_try_again(writer))
			return cannot_write(writer, error);
	writer->file = (struct open_file){ .recorder = recorder_new(writer->options),
					   .fd = fd,
					   .named = named,
					   .path = xasprintf("%s/%s", writer->path, named.name),
					   .full_size = full_size(writer),
					   .first_ns = time_ns };
	syncer_add(writer->syncer, writer->path);
	signature_put(&signature);
	bool written = append(writer, span_of(&signature), error);

	vec_free(&signature);
	return written;
}

/* Times rise within a file and have no gap there, so a step of the clock starts another. */
static bool is_finished(const struct folder_writer *writer, const struct tick_summary *next)
{
	const struct open_file *file = &writer->file;
	uint64_t age_ns = writer->retention.keep.age_ns;

	return file->size >= file->full_size ||
	       clock_jumped(file->last_ns, next->time_ns, next->interval_ns) ||
	       next->time_ns - file->first_ns >=
		       (age_ns ? MIN(age_ns / FILES_KEPT, MAX_FILE_NS) : MAX_FILE_NS);
}

/* Another program may remove the file, or empty it. */
static bool is_intact(struct open_file *file)
{
	struct stat status;

	if (fstat(file->fd, &status) || (status.st_nlink && (uint64_t)status.st_size == file->size))
		return true;
	file->size = (uint64_t)status.st_size;
	file->frames = status.st_nlink && file->size ? file->frames : 0;
	return false;
}

static bool write_frame(struct folder_writer *writer, const struct about *about,
			const struct frame *frame, const struct tick *tick, struct error *error)
{
	struct open_file *file = &writer->file;

	if (file->recorder && !is_intact(file))
		close_file(writer);
	else if (file->recorder && is_finished(writer, &frame->summary))
		finish_file(writer);
	if (!file->recorder && !start_file(writer, frame->summary.time_ns, error))
		return false;
	struct span records = recorder_add(file->recorder, about, frame, tick);

	if (!records.len)
		return fail(error, "a frame is past the limits of a recording (record fewer events "
				   "or tasks)");
	if (!append(writer, records, error))
		return false;
	/* A file starts with a key. If that is large, files should not hold little else. */
	if (!file->frames++)
		file->full_size = MAX(file->full_size, 4 * MIN(file->size, file->full_size));
	file->last_ns = frame->summary.time_ns;
	return true;
}

bool folder_writer_add(struct folder_writer *writer, const struct about *about,
		       const struct frame *frame, const struct tick *tick)
{
	struct error message;

	if (!write_frame(writer, about, frame, tick, &message)) {
		close_file(writer);
		error_prefix(&message, "frames are being lost: ");
		if (!writer->lost++)
			report(&message, 0);
		return false;
	}
	if (writer->lost) {
		error_set(&message, "recording in %s again, after losing %" PRIu64 " frame%s",
			  writer->path, writer->lost, writer->lost == 1 ? "" : "s");
		report(&message, 0);
	}
	writer->lost = 0;
	return true;
}

bool folder_writer_close(struct folder_writer *writer)
{
	bool whole = !writer->lost;

	finish_file(writer);
	syncer_free(writer->syncer);
	/* This fails unless it is empty, as when recording never began. */
	if (writer->made_folder)
		rmdir(writer->path);
	close(writer->folder);
	retention_done(&writer->retention);
	free(writer);
	return whole;
}
