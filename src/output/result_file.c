#include "output/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

FILE *result_file_open(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

	return fd < 0 ? NULL : fdopen(fd, "w");
}

/* Devices and pipes cannot be cut, and need not be. */
bool result_file_empty(FILE *file)
{
	return !ftruncate(fileno(file), 0) || errno == EINVAL;
}
