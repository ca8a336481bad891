/* Reads and changes the nice value and the CPU affinity of a task. */
#pragma once

#include "host/proc.h"
#include "util/cpuset.h"

#define LEAST_NICE (-20)
#define MOST_NICE 19

/* The start times tell a task from a later one that has its id. */
struct task_ref {
	pid_t pid;
	pid_t tid; /* 0 for the whole process */
	uint64_t process_start_ns, thread_start_ns;
	char name[PROC_NAME_SIZE];
};

/*
 * These return 0 or an errno, which is ESRCH if the task has ended. Linux keeps both settings for
 * each thread, so a change to a process is made to all of its threads.
 */

/* Returns ERANGE if no thread can go further. `nice` is set to the value of the first thread. */
int scheduling_renice(const struct task_ref *task, int step, int *nice);
int scheduling_get_affinity(const struct task_ref *task, struct cpuset *cpus);
int scheduling_set_affinity(const struct task_ref *task, const struct cpuset *cpus);
