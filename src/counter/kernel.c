#include "counter/kernel.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_with(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
		     unsigned long flags)
{
	struct perf_event_attr copy = *attr; /* the kernel writes its own size back on E2BIG */
	long fd =
		syscall(SYS_perf_event_open, &copy, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int kernel_counter_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	return open_with(attr, pid, cpu, leader, 0);
}

int kernel_counter_open_cgroup(const struct perf_event_attr *attr, int directory, int cpu,
			       int leader)
{
	return open_with(attr, directory, cpu, leader, PERF_FLAG_PID_CGROUP);
}

ssize_t kernel_counter_read(int fd, void *buffer, size_t size)
{
	ssize_t length = read(fd, buffer, size);

	return length < 0 ? -errno : length;
}

int kernel_counter_enable(int fd, bool enable)
{
	return ioctl(fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) ? -errno : 0;
}

int kernel_counter_set_period(int fd, uint64_t period)
{
	return ioctl(fd, PERF_EVENT_IOC_PERIOD, &period) ? -errno : 0;
}

int kernel_counter_filter(int fd, const char *filter)
{
	return ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) ? -errno : 0;
}

void kernel_counter_close(int fd)
{
	close(fd);
}

const struct perf_event_mmap_page *kernel_counter_map(int fd)
{
	void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	return page == MAP_FAILED ? NULL : page;
}

void kernel_counter_unmap(const struct perf_event_mmap_page *page)
{
	munmap((void *)page, (size_t)getpagesize());
}

int kernel_ring_map(int fd, size_t size, struct perf_event_mmap_page **page)
{
	/* Writable, or the kernel would overwrite records that have not been read. */
	void *memory =
		mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return -errno;
	*page = memory;
	return 0;
}

void kernel_ring_unmap(struct perf_event_mmap_page *page, size_t size)
{
	munmap(page, (size_t)getpagesize() + size);
}

int kernel_ring_join(int fd, int owner, uint64_t *id)
{
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner) || ioctl(fd, PERF_EVENT_IOC_ID, id))
		return -errno;
	return 0;
}

const char *kernel_root(void)
{
	return "";
}
