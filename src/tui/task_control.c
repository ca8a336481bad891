#include "tui/task_control.h"

#include <errno.h>
#include <unistd.h>

#include "util/text.h"

#define NAME_SIZE (PROC_NAME_SIZE + 32)

struct outcome {
	size_t changed, failed;
	const struct task_ref *last_changed, *first_failed;
	int error; /* of the first that failed */
	int nice;  /* of the last that was changed */
};

static struct outcome apply(const struct task_change *change)
{
	struct outcome outcome = { 0 };

	for (const struct task_ref *task = change->tasks; task < change->tasks + change->count;
	     task++) {
		int nice = 0;
		int error = change->kind == CHANGE_SIGNAL
				    ? proc_signal(task->pid, task->process_start_ns, change->number)
			    : change->kind == CHANGE_NICE
				    ? scheduling_renice(task, change->number, &nice)
				    : scheduling_set_affinity(task, change->cpus);

		if (!error) {
			outcome.changed++;
			outcome.last_changed = task;
			outcome.nice = nice;
		} else if (!outcome.failed++) {
			outcome.first_failed = task;
			outcome.error = error;
		}
	}
	return outcome;
}

static void name_task(char name[NAME_SIZE], const struct task_ref *task)
{
	snprintf(name, NAME_SIZE, "%s%d (%s)", task->tid ? "thread " : "",
		 task->tid ? task->tid : task->pid, task->name);
}

static void append_cpus(char *text, size_t size, const struct cpuset *cpus)
{
	const char *before = cpuset_count(cpus) == 1 ? "CPU " : "CPUs ";

	for (int first = 0; first < MAX_CPUS; first++) {
		int last = first;

		if (!cpuset_has(cpus, first))
			continue;
		while (cpuset_has(cpus, last + 1))
			last++;
		text_append(text, size, "%s%d", before, first);
		if (last > first)
			text_append(text, size, "-%d", last);
		before = ",";
		first = last;
	}
}

static void append_success(char *text, size_t size, const struct task_change *change,
			   const struct outcome *outcome)
{
	char name[NAME_SIZE];
	struct cpuset granted;

	name_task(name, outcome->last_changed);
	if (outcome->changed > 1)
		snprintf(name, sizeof(name), "%zu %s", outcome->changed,
			 change->kind == CHANGE_SIGNAL ? "processes" : "tasks");
	if (change->kind == CHANGE_SIGNAL) {
		text_append(text, size, "Sent signal %d to %s. ", change->number, name);
	} else if (change->kind == CHANGE_NICE && outcome->changed == 1) {
		text_append(text, size, "The nice value of %s is now %d. ", name, outcome->nice);
	} else if (change->kind == CHANGE_NICE) {
		text_append(text, size, "Changed the nice value of %s by %+d. ", name,
			    change->number);
	} else {
		/* The kernel silently leaves out the CPUs that a task's cgroup lacks. */
		bool narrowed = !scheduling_get_affinity(outcome->last_changed, &granted) &&
				memcmp(&granted, change->cpus, sizeof(granted)) != 0;

		text_append(text, size, "Pinned %s to ", name);
		append_cpus(text, size, change->cpus);
		if (narrowed) {
			text_append(text, size, ", of which the kernel grants only ");
			append_cpus(text, size, &granted);
		}
		text_append(text, size, ". ");
	}
}

static const char *reason_for(const struct task_change *change, int error)
{
	switch (error) {
	case ESRCH:
		return "it has ended";
	case ERANGE:
		return change->number > 0 ? "its nice value is 19, which is the highest"
					  : "its nice value is -20, which is the lowest";
	case EACCES:
		return geteuid() ? "only root may lower a nice value"
				 : "ptop was started without CAP_SYS_NICE";
	case EPERM:
		if (geteuid())
			return "it belongs to another user, or has more rights than you; that needs root";
		break;
	case EINVAL:
		if (change->kind == CHANGE_AFFINITY)
			return "its cgroup has none of those CPUs, or the kernel keeps it on its own";
		break;
	default:
		break;
	}
	return strerror(error);
}

void task_control(struct tui *tui, const struct task_change *change)
{
	static const char *const verbs[] = {
		[CHANGE_SIGNAL] = "signal", [CHANGE_NICE] = "renice", [CHANGE_AFFINITY] = "pin"
	};
	struct outcome outcome = apply(change);
	char text[512] = "", name[NAME_SIZE];

	if (outcome.changed)
		append_success(text, sizeof(text), change, &outcome);
	if (outcome.failed) {
		name_task(name, outcome.first_failed);
		text_append(text, sizeof(text), "Cannot %s %s: %s.", verbs[change->kind], name,
			    reason_for(change, outcome.error));
	}
	if (outcome.failed > 1)
		text_append(text, sizeof(text), " %zu more failed too.", outcome.failed - 1);
	tui_say(tui, outcome.failed, "%s", text);
}
