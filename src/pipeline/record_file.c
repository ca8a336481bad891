#include "pipeline/record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/record.h"
#include "util/clock.h"
#include "util/message.h"

static const struct recorder_options recorder_options = { .for_file = true, .summaries = true };

static bool open_standard_output(struct record_file *file, struct error *error)
{
	file->path = "standard output";
	if (isatty(STDOUT_FILENO))
		return fail(error, "a recording is not for a terminal (name a file, or pipe it "
				   "to `ptop replay -`; over ssh, leave out -t)");
	file->fd = file->guarded_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	return (file->fd >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) ||
	       fail(error, "cannot write to standard output: %s", strerror(errno));
}

/* A recorder holds a lock on its file for as long as it runs. */
static bool is_being_recorded(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

static bool open_path(struct record_file *file, bool replace, struct error *error)
{
	const char *path = file->path;
	struct stat status;

	file->fd = file->guarded_fd =
		open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
	bool exists = file->fd < 0 && errno == EEXIST;

	if (file->fd >= 0) {
		file->draft = xstrdup(path);
	} else if (exists && !stat(path, &status) && S_ISDIR(status.st_mode)) {
		return fail(error, "%s is a folder (add --keep 1G or --keep 7d to record into it)",
			    path);
	} else if (exists && !stat(path, &status) && !S_ISREG(status.st_mode) &&
		   !S_ISBLK(status.st_mode)) {
		/* A pipe or a character device holds nothing that could be lost. */
		file->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	} else if (exists && (!replace || !(stat(path, &status) || S_ISREG(status.st_mode)))) {
		return fail(error, "%s exists (choose another name%s)", path,
			    replace ? "" : ", or replace it with --force");
	} else if (exists && is_being_recorded(path)) {
		return fail(error, "%s is being recorded (stop that ptop, or choose another name)",
			    path);
	} else if (exists) {
		/* A new file, since others may have the old one open, or may own it. */
		char *draft = xasprintf("%s.XXXXXX", file->path);

		file->guarded_fd = open(path, O_PATH | O_CLOEXEC);
		file->fd = mkostemp(draft, O_APPEND | O_CLOEXEC);
		if (file->fd >= 0)
			file->draft = draft;
		else
			free(draft);
	}
	if (file->draft)
		flock(file->fd, LOCK_EX | LOCK_NB);
	return file->fd >= 0 || fail(error, "cannot write to %s: %s", path, strerror(errno));
}

/* Unbuffered, so that a kill can lose only what this call had yet to write. */
static bool write_all(struct record_file *file, struct span rest)
{
	while (rest.len && !file->cause) {
		ssize_t written = write(file->fd, rest.at, rest.len);

		if (written < 0) {
			file->cause = errno;
			break;
		}
		rest = (struct span){ rest.at + written, rest.len - (size_t)written };
		file->size += (size_t)written;
	}
	return !file->cause;
}

static bool write_signature(struct record_file *file)
{
	bytes signature = { 0 };

	signature_put(&signature);
	write_all(file, span_of(&signature));
	vec_free(&signature);
	return !file->cause;
}

bool record_file_begin(struct record_file *file, struct error *error)
{
	file->begun = file->folder ||
		      (write_signature(file) && (!file->draft || !rename(file->draft, file->path)));
	return file->begun || fail(error, "cannot write to %s: %s", file->path,
				   strerror(file->cause ? file->cause : errno));
}

/* False if another program has removed the file. One that was emptied starts again with a key. */
static bool follow_file(struct record_file *file)
{
	struct stat status;

	if (!file->draft || fstat(file->fd, &status))
		return true;
	file->removed = !status.st_nlink;
	if (!file->removed && (uint64_t)status.st_size < file->size) {
		file->size = (uint64_t)status.st_size;
		file->frames = 0;
		recorder_renew_key(file->recorder);
		if (!file->size)
			write_signature(file);
	}
	return !file->removed;
}

static uint64_t prepare(struct sink *sink, struct pollfd *fds)
{
	fds[0].fd = CONTAINER_OF(sink, struct record_file, sink)->fd;
	return NEVER;
}

static bool on_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct record_file *file = CONTAINER_OF(sink, struct record_file, sink);

	if (!follow_file(file))
		return false;
	struct span records = recorder_add(file->recorder, pipeline->latest.about, pipeline->frame,
					   pipeline->latest.tick);

	if (!records.len)
		fputs("ptop: a frame is left out, being past the limits of a recording "
		      "(record fewer events or tasks)\n",
		      stderr);
	else if (write_all(file, records))
		file->frames++;
	return !file->cause;
}

bool record_file_open(struct record_file *file, const char *path, bool replace, struct error *error)
{
	static const struct sink_ops ops = { .prepare = prepare,
					     .on_wake = sink_stop_without_reader,
					     .on_frame = on_frame };

	*file = (struct record_file){ .sink.ops = &ops, .path = path, .fd = -1, .guarded_fd = -1 };
	if (!(strcmp(path, "-") != 0 ? open_path(file, replace, error)
				     : open_standard_output(file, error)))
		return false;
	file->recorder = recorder_new(recorder_options);
	return true;
}

/* Nothing that befalls a folder ends the recording: it goes on when it can. */
static bool add_to_folder(struct sink *sink, const struct pipeline *pipeline)
{
	struct record_file *file = CONTAINER_OF(sink, struct record_file, sink);

	file->frames += folder_writer_add(file->folder, pipeline->latest.about, pipeline->frame,
					  pipeline->latest.tick);
	return true;
}

bool record_file_open_folder(struct record_file *file, const char *path, struct keep keep,
			     struct error *error)
{
	static const struct sink_ops ops = { .on_frame = add_to_folder };

	*file = (struct record_file){ .sink.ops = &ops, .path = path, .fd = -1, .guarded_fd = -1 };
	file->folder = folder_writer_open(path, keep, recorder_options, error);
	return file->folder;
}

static int close_folder(struct record_file *file, int status)
{
	bool whole = folder_writer_close(file->folder);
	struct error message;

	error_set(&message, "recorded %" PRIu64 " frame%s in %s%s", file->frames,
		  file->frames == 1 ? "" : "s", file->path, whole ? "" : ", but lost the last");
	if (!whole)
		return report(&message, EXIT_FAILURE);
	return file->begun && isatty(STDERR_FILENO) ? report(&message, status) : status;
}

static int finish(struct record_file *file, int status)
{
	struct error message;

	if (!follow_file(file)) {
		error_set(&message,
			  "%s was removed or replaced, so its frames are lost (record again)",
			  file->path);
		return report(&message, EXIT_FAILURE);
	}
	/* Pipes and devices cannot be synchronized. */
	if (write_all(file, recorder_end(file->recorder)) && fsync(file->fd) && errno != EINVAL &&
	    errno != EROFS)
		file->cause = errno;
	if (file->cause && file->cause != EPIPE && file->cause != EINTR) {
		error_set(&message,
			  "cannot write to %s: %s (its first %" PRIu64 " frames will play)",
			  file->path, strerror(file->cause), file->frames);
		return report(&message, EXIT_FAILURE);
	}
	error_set(&message, "recorded %" PRIu64 " frame%s in %s (%" PRIu64 " KB)", file->frames,
		  file->frames == 1 ? "" : "s", file->path, (file->size + 1023) / 1024);
	return file->draft && isatty(STDERR_FILENO) ? report(&message, status) : status;
}

int record_file_close(struct record_file *file, int status)
{
	if (file->folder)
		return close_folder(file, status);
	if (file->begun)
		status = finish(file, status);
	else if (file->draft)
		unlink(file->draft);
	if (file->guarded_fd >= 0 && file->guarded_fd != file->fd)
		close(file->guarded_fd);
	close(file->fd);
	recorder_free(file->recorder);
	free(file->draft);
	return status;
}
