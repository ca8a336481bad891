#include "store/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/bounds.h"
#include "store/record.h"
#include "util/clock.h"

#define READ_SIZE 65536

/* Also for a descriptor that came without blocking. */
static ssize_t read_some(int fd, void *into, size_t size)
{
	ssize_t got;

	while ((got = read(fd, into, size)) < 0 && errno == EAGAIN)
		poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, -1);
	return got;
}

static bool read_signature(struct intake *intake, struct error *error)
{
	uint8_t start[SIGNATURE_SIZE];
	size_t size = 0;

	if (isatty(intake->fd))
		return fail(error, "it is a terminal (name a file, or pipe a recording in)");
	for (ssize_t got = 1; got && size < sizeof(start); size += (size_t)got)
		if ((got = read_some(intake->fd, start + size, sizeof(start) - size)) < 0)
			return fail(error, "%s", strerror(errno));
	return signature_check((struct span){ start, size }, error);
}

bool intake_open(struct intake *intake, const char *path, size_t memory, struct error *error)
{
	bool is_input = !strcmp(path, "-");
	struct stat status;

	*intake = (struct intake){ is_input ? "standard input" : path,
				   is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC) };
	if (intake->fd < 0 || fstat(intake->fd, &status))
		return fail(error, "cannot replay %s: %s", intake->name, strerror(errno));
	if (!read_signature(intake, error)) {
		intake_close(intake);
		return fail_within(error, "cannot replay %s: ", intake->name);
	}
	intake->is_stream = intake->flowing = !S_ISREG(status.st_mode);
	if (intake->is_stream) {
		tape_init_memory(&intake->tape, memory);
		intake->tape.begin = intake->tape.end = SIGNATURE_SIZE;
	} else {
		tape_init_file(&intake->tape, intake->fd, (uint64_t)lseek(intake->fd, 0, SEEK_CUR));
	}
	return true;
}

void intake_close(struct intake *intake)
{
	tape_done(&intake->tape);
	if (intake->fd != STDIN_FILENO)
		close(intake->fd);
}

bool intake_read(struct intake *intake, uint64_t unread)
{
	uint8_t buffer[READ_SIZE];

	if (!intake->flowing)
		return false;
	ssize_t got = read_some(intake->fd, buffer, sizeof(buffer));

	if (got > 0)
		tape_append(&intake->tape, (struct span){ buffer, (size_t)got },
			    MAX(unread,
				excess(intake->tape.end, MAX_RECORD_BYTES + RECORD_HEADER_SIZE)));
	else if (got < 0 && errno != EINTR)
		intake->tape.error = errno;
	intake->flowing = got > 0 || (got < 0 && errno == EINTR);
	return intake->flowing;
}
