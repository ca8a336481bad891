/*
 * Core PMUs that can sample, for machines that have none. Through the linker's --wrap, any raw
 * event becomes the real kernel's cpu-clock, under x86's rules for precision.
 *
 *   PTOP_ROOT        where the /sys that lists the PMUs is
 *   PTOP_PRECISION   a digit for each CPU: the most that it grants. The last stands for the rest
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "counter/kernel.h"

int real_open(const struct perf_event_attr *attr, pid_t pid, int cpu,
	      int leader) __asm__("__real_kernel_counter_open");
int wrap_open(const struct perf_event_attr *attr, pid_t pid, int cpu,
	      int leader) __asm__("__wrap_kernel_counter_open");
const char *wrap_root(void) __asm__("__wrap_kernel_root");

static int most_precision(int cpu)
{
	const char *digits = getenv("PTOP_PRECISION");
	int last = digits ? (int)strlen(digits) - 1 : -1;

	return last < 0 ? 0 : digits[cpu >= 0 && cpu < last ? cpu : last] - '0';
}

int wrap_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	struct perf_event_attr clock = *attr;

	if (attr->type == PERF_TYPE_SOFTWARE)
		return real_open(attr, pid, cpu, leader);
	if (attr->type < PERF_TYPE_RAW)
		return -ENOENT;
	if ((int)attr->precise_ip > most_precision(cpu))
		return -EOPNOTSUPP;
	if (attr->precise_ip && !attr->sample_period)
		return -EINVAL;
	clock.type = PERF_TYPE_SOFTWARE;
	clock.config = PERF_COUNT_SW_CPU_CLOCK;
	return real_open(&clock, pid, cpu, leader);
}

const char *wrap_root(void)
{
	const char *root = getenv("PTOP_ROOT");

	return root ? root : "";
}
