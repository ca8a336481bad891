#include "counter/probe_wakeup.h"

#include <poll.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counter/kernel.h"

#define SAMPLE_SIZE 16 /* a header and an address */
#define PROMPT_MS 10
#define PATIENT_MS 200

static void fault(volatile char *page, size_t page_size, size_t times)
{
	while (times--) {
		*page = 1;
		madvise((void *)page, page_size, MADV_DONTNEED);
	}
}

static enum wakeup observe(int fd, const struct perf_event_mmap_page *ring, char *page,
			   size_t page_size)
{
	struct pollfd readable = { fd, POLLIN, 0 };

	kernel_counter_enable(fd, true);
	fault(page, page_size, 4);
	kernel_counter_enable(fd, false);
	if (!ring->data_head)
		return WAKEUP_UNKNOWN;
	if (poll(&readable, 1, PROMPT_MS) > 0)
		return WAKEUP_EVERY_SAMPLE;
	kernel_counter_enable(fd, true);
	fault(page, page_size, page_size / SAMPLE_SIZE * 3 / 4);
	return poll(&readable, 1, PATIENT_MS) > 0 ? WAKEUP_HALF_FULL : WAKEUP_UNKNOWN;
}

enum wakeup probe_wakeup(void)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	size_t page_size = (size_t)getpagesize();
	int fd = kernel_counter_open(&attr, 0, -1, -1);

	if (fd < 0)
		return WAKEUP_UNKNOWN;
	void *ring = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	void *page =
		mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	enum wakeup wakeup = ring != MAP_FAILED && page != MAP_FAILED
				     ? observe(fd, ring, page, page_size)
				     : WAKEUP_UNKNOWN;

	if (ring != MAP_FAILED)
		munmap(ring, 2 * page_size);
	if (page != MAP_FAILED)
		munmap(page, page_size);
	kernel_counter_close(fd);
	return wakeup;
}
