#include "stat/stopped.h"

#include "collect/task/thread.h"
#include "util/clock.h"

#define MARGIN_AFTER_CHANGE_OF_USER_NS (NS_PER_MS / 2)

/* Counters that work also miss some time: a part of each context switch, exec and exit. */
static uint64_t time_missed(uint64_t ran_ns, uint64_t counted_ns, uint64_t margin_ns)
{
	uint64_t missed = excess(ran_ns, counted_ns);

	return missed > margin_ns + ran_ns / 2 ? missed : 0;
}

void stop_check_start(struct stop_check *check, pid_t tid)
{
	uint64_t delay_ns;

	*check = (struct stop_check){ .tid = 0 };
	if (proc_matches_namespace() && proc_read_schedstat(tid, tid, &check->cpu_ns, &delay_ns) &&
	    proc_read_owner(tid, &check->uid))
		check->tid = tid;
	check->first_cpu_ns = check->cpu_ns;
}

uint64_t stop_check_thread(struct stop_check *check, uint64_t counted_ns)
{
	uint64_t before = check->cpu_ns, delay_ns;
	uid_t uid = check->uid;

	if (!check->tid || !proc_read_schedstat(check->tid, check->tid, &check->cpu_ns, &delay_ns))
		return 0;
	proc_read_owner(check->tid, &uid);
	return time_missed(excess(check->cpu_ns, before), counted_ns,
			   uid == check->uid ? CLOCK_LAG_NS : MARGIN_AFTER_CHANGE_OF_USER_NS);
}

uint64_t stop_check_command(const struct stop_check *check, uint64_t cpu_ns, uint64_t counted_ns)
{
	return time_missed(excess(cpu_ns, check->first_cpu_ns), counted_ns, CLOCK_LAG_NS);
}
