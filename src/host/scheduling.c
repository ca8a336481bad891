#include "host/scheduling.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>

/* These calls take no pidfd, so the start time is checked just before them. */
static bool still_exists(const struct task_ref *task)
{
	struct proc_stat stat;

	return proc_read_stat(task->pid, 0, &stat) && stat.start_ns == task->process_start_ns &&
	       (!task->tid || (proc_read_stat(task->pid, task->tid, &stat) &&
			       stat.start_ns == task->thread_start_ns));
}

/* A refusal outweighs a success, which outweighs a thread that has ended or was at its limit. */
static int for_each_thread(const struct task_ref *task, int (*change)(pid_t, const void *),
			   const void *argument)
{
	proc_entries threads = { 0 };
	int result = ESRCH;

	if (task->tid)
		vec_push(&threads)->id = task->tid;
	else
		proc_list(task->pid, &threads);
	if (!still_exists(task))
		threads.len = 0;
	vec_each(thread, &threads) {
		int error = change(thread->id, argument);

		if (result == ESRCH ||
		    (error != ESRCH && error != ERANGE && (!result || result == ERANGE)))
			result = error;
	}
	vec_free(&threads);
	return result;
}

static pid_t first_thread(const struct task_ref *task)
{
	return task->tid ? task->tid : task->pid;
}

static int renice_thread(pid_t tid, const void *step)
{
	errno = 0;
	int nice = getpriority(PRIO_PROCESS, (id_t)tid) + *(const int *)step;

	if (errno)
		return errno;
	if (nice < LEAST_NICE || nice > MOST_NICE)
		return ERANGE;
	return setpriority(PRIO_PROCESS, (id_t)tid, nice) ? errno : 0;
}

int scheduling_renice(const struct task_ref *task, int step, int *nice)
{
	int error = for_each_thread(task, renice_thread, &step);

	*nice = getpriority(PRIO_PROCESS, (id_t)first_thread(task));
	return error;
}

int scheduling_get_affinity(const struct task_ref *task, struct cpuset *cpus)
{
	*cpus = (struct cpuset){ 0 };
	if (!still_exists(task))
		return ESRCH;
	return sched_getaffinity(first_thread(task), sizeof(*cpus), (cpu_set_t *)cpus) ? errno : 0;
}

static int pin_thread(pid_t tid, const void *cpus)
{
	return sched_setaffinity(tid, sizeof(struct cpuset), cpus) ? errno : 0;
}

int scheduling_set_affinity(const struct task_ref *task, const struct cpuset *cpus)
{
	return for_each_thread(task, pin_thread, cpus);
}
