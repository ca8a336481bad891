#include "process/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

void descriptors_fill_standard(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
}

size_t descriptors_raise_limit(void)
{
	struct rlimit limit = { 0 };

	if (!getrlimit(RLIMIT_NOFILE, &limit) &&
	    !setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }))
		limit.rlim_cur = limit.rlim_max;
	return (size_t)MIN(limit.rlim_cur, INT_MAX);
}

/* musl has no closefrom, and Linux before 5.9 has no close_range. */
void descriptors_close_from(int first)
{
	struct rlimit limit;

#ifdef SYS_close_range
	if (!syscall(SYS_close_range, first, ~0U, 0))
		return;
#endif
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur; fd++)
			close((int)fd);
}
