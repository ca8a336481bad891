#include "util/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_regular(FILE *file, size_t limit, size_t *size, struct error *error)
{
	struct stat status;

	if (fstat(fileno(file), &status) || !S_ISREG(status.st_mode)) {
		error_set(error, "it is not a regular file");
		return NULL;
	}
	if ((unsigned long long)status.st_size > limit) {
		error_set(error, "it is larger than %zu MB", limit >> 20);
		return NULL;
	}
	char *bytes = xreallocarray(NULL, (size_t)status.st_size + 1, 1);

	*size = fread(bytes, 1, (size_t)status.st_size, file);
	bytes[*size] = '\0';
	if (!ferror(file))
		return bytes;
	error_set(error, "it cannot be read: %s", strerror(errno));
	free(bytes);
	return NULL;
}

char *whole_file_read(const char *path, size_t limit, size_t *size, struct error *error)
{
	/* O_NONBLOCK: a pipe may stand where the file belongs. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	int cause = file ? EINVAL : errno;
	char *bytes = file ? read_regular(file, limit, size, error) : NULL;

	if (file)
		fclose(file);
	else
		error_set(error, "it cannot be opened: %s", strerror(cause));
	errno = cause;
	return bytes;
}

/* A folder that cannot be made shows up as the failure to make the file. */
static void make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

static bool write_all(int fd, const char *bytes, size_t size)
{
	for (ssize_t length; size; bytes += length, size -= (size_t)length)
		if ((length = write(fd, bytes, size)) < 0)
			return false;
	return !fchmod(fd, 0644) && !fsync(fd);
}

bool whole_file_replace(const char *path, const char *bytes, size_t size, struct error *error)
{
	char *draft = xasprintf("%s.XXXXXX", path);
	sigset_t all, before;

	make_folders(draft);
	/* A signal that ended the program now would leave the draft behind. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	int fd = mkostemp(draft, O_CLOEXEC);
	bool replaced = fd >= 0 && write_all(fd, bytes, size) && !rename(draft, path);

	if (!replaced)
		error_set(error, "cannot write %s: %s", path, strerror(errno));
	if (fd >= 0 && !replaced)
		unlink(draft);
	if (fd >= 0)
		close(fd);
	sigprocmask(SIG_SETMASK, &before, NULL);
	free(draft);
	return replaced;
}
