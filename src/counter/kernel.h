/*
 * Every system call on a counter. Tests link a simulated PMU in place of kernel.c.
 * Failures are negative errnos.
 */
#pragma once

#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

int kernel_counter_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader);
int kernel_counter_open_cgroup(const struct perf_event_attr *attr, int directory, int cpu,
			       int leader);
ssize_t kernel_counter_read(int fd, void *buffer, size_t size);
int kernel_counter_enable(int fd, bool enable);
int kernel_counter_set_period(int fd, uint64_t period);
int kernel_counter_filter(int fd, const char *filter);
void kernel_counter_close(int fd);

#define READ_RETRIES 8

/* Reading an inherited group fails briefly while a fork copies it. */
static inline ssize_t counter_read_with_retries(int fd, void *buffer, size_t size)
{
	ssize_t length = kernel_counter_read(fd, buffer, size);

	for (int i = 0; i < READ_RETRIES && (length == -ECHILD || length == -EINTR); i++)
		length = kernel_counter_read(fd, buffer, size);
	return length;
}

/* The page on which the kernel tells a thread how to read its own counter, or NULL. */
const struct perf_event_mmap_page *kernel_counter_map(int fd);
void kernel_counter_unmap(const struct perf_event_mmap_page *page);

/* Maps a control page and `size` bytes of records after it. */
int kernel_ring_map(int fd, size_t size, struct perf_event_mmap_page **page);
void kernel_ring_unmap(struct perf_event_mmap_page *page, size_t size);

/* Sends a counter's records to the ring of `owner`, and gives the id that they will carry. */
int kernel_ring_join(int fd, int owner, uint64_t *id);

/* The prefix of the /sys and /proc files that describe the machine these counters are on. */
const char *kernel_root(void);
