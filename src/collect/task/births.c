#include "collect/task/births.h"

#include <sys/param.h>

#include "collect/task/thread.h"
#include "util/clock.h"
#include "util/file.h"

#define FIRST_REUSED_PID 300 /* where the kernel starts again after pid_max */

pid_t births_last_pid(void)
{
	char text[128];
	const char *last =
		file_read_text(text, sizeof(text), "/proc/loadavg") ? strrchr(text, ' ') : NULL;

	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

void births_look(struct births *births)
{
	births->earlier_pid = births->last_pid;
	births->last_pid = births_last_pid();
}

static bool has_wrapped(const struct births *births)
{
	return births->last_pid < births->earlier_pid;
}

static size_t count_born(const struct births *births)
{
	long limit = 0;

	if (!births->earlier_pid || !births->last_pid)
		return 0;
	if (!has_wrapped(births))
		return (size_t)(births->last_pid - births->earlier_pid);
	file_read_long(&limit, "/proc/sys/kernel/pid_max");
	return excess((uint64_t)limit, (uint64_t)births->earlier_pid + 1) +
	       excess((uint64_t)births->last_pid + 1, FIRST_REUSED_PID);
}

size_t births_missed(struct births *births, const struct tick *tick)
{
	uint64_t newest_before = births->newest_task;
	size_t seen = births->seen_early;

	births->seen_early = 0;
	vec_each(info, &tick->tasks) {
		bool after_earlier = info->tid > births->earlier_pid;
		bool by_last = info->tid <= births->last_pid;

		if (!info->process_id || info->id <= newest_before)
			continue;
		births->newest_task = MAX(births->newest_task, info->id);
		if (has_wrapped(births) ? after_earlier || by_last : after_earlier && by_last)
			seen++;
		else if (!by_last && info->start_ns + tick->summary.interval_ns + CLOCK_LAG_NS >=
					     clock_ns(CLOCK_BOOTTIME))
			births->seen_early++;
	}
	return excess(count_born(births), seen);
}
