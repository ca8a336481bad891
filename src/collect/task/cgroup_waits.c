#include "collect/task/cgroup_waits.h"

#include <sys/stat.h>

#include "util/text.h"

struct cgroup_sum {
	uint64_t id;
	struct waits waits;
	UT_hash_handle hh;
};

/* 0 if the process is in none of the listed cgroups. */
static uint64_t find_cgroup(const struct cgroups *cgroups, pid_t pid)
{
	char path[PROC_TEXT_SIZE];
	const char *below =
		proc_read_cgroup(pid, path) ? text_after(path, cgroups->mount.top) : NULL;
	char *directory = below ? xasprintf("%s%s", cgroups->mount.directory, below) : NULL;
	struct stat status;
	uint64_t id = directory && !stat(directory, &status) ? status.st_ino : 0;

	free(directory);
	return id;
}

static struct waits *sum_for(struct cgroup_sum **sums, uint64_t id)
{
	struct cgroup_sum *sum;

	HASH_FIND(hh, *sums, &id, sizeof(id), sum);
	if (!sum) {
		sum = xcalloc(1, sizeof(*sum));
		sum->id = id;
		HASH_ADD(hh, *sums, id, sizeof(id), sum);
	}
	return &sum->waits;
}

void cgroup_waits_tick(struct process *processes, const struct cgroups *cgroups, uint64_t ticks,
		       struct tick *tick)
{
	struct cgroup_sum *sums = NULL, *sum;

	for (struct process *process = processes; process; process = process->hh.next) {
		if (!process->cgroup_id ||
		    (ticks + process->id) % (process->ran_last_time ? 2 : 64) == 0)
			process->cgroup_id = find_cgroup(cgroups, process->pid);
		struct waits *waits = sum_for(&sums, process->cgroup_id);

		if (process->ran_last_time)
			waits_add(waits, &process->waits);
		else
			waits_add_resting(waits, &process->resting, tick->summary.interval_ns);
	}
	/* Parents come first in the list. */
	for (size_t i = tick->cgroups.len; i--;) {
		const struct cgroup_note *note = &tick->cgroups.items[i];
		struct waits waits = *sum_for(&sums, note->id);

		waits_add(sum_for(&sums, note->parent_id), &waits);
		/* The processes that came and went unseen are missing. */
		waits.estimated = WAIT_INPUTS;
		waits_to_readings(&waits,
				  tick_add_sample(tick, (struct sample){ ROW_CGROUP, note->id }));
	}
	sum = sums;
	HASH_CLEAR(hh, sums);
	for (struct cgroup_sum *next; sum; sum = next) {
		next = sum->hh.next;
		free(sum);
	}
}
