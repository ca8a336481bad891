#include "profile/code_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"

static int duplicate(int fd)
{
	return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

struct code_file *code_file_copy(const struct code_file *original)
{
	struct code_file *file = xcalloc(1, sizeof(*file));

	file->format = original->format;
	file->path = xstrdup(original->path);
	file->fd = duplicate(original->fd);
	file->root = duplicate(original->root);
	file->mounts = duplicate(original->mounts);
	file->modified = original->modified;
	file->users = 1;
	return file;
}

struct code_file *code_file_hold(struct code_file *file)
{
	if (file)
		file->users++;
	return file;
}

void code_file_release(struct code_file *file)
{
	if (!file || --file->users)
		return;
	const int fds[] = { file->fd, file->root, file->mounts };

	for (size_t i = 0; i < ARRAY_LEN(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(file->path);
	free(file);
}

bool code_file_is_overwritten(const struct code_file *file)
{
	struct stat status;

	return file->format == CODE_ELF && !fstat(file->fd, &status) &&
	       timespec_to_ns(status.st_mtim) != timespec_to_ns(file->modified);
}
