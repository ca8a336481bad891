#include "profile/plain_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int plain_file_open(int directory, const char *path, int flags)
{
	int handle = openat(directory, path, O_PATH | O_CLOEXEC | flags);
	struct stat status;
	char again[64];
	int fd = -EINVAL;

	if (handle < 0)
		return -errno;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
		/* Through the handle, so that nothing else can have taken the name meanwhile. */
		snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
		fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		fd = fd < 0 ? -errno : fd;
	}
	close(handle);
	return fd;
}
