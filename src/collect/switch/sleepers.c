#include "collect/switch/sleepers.h"

#include "util/alloc.h"

void sleepers_remove(struct cgroup_sleepers **sums, struct sleepers_term *term)
{
	struct cgroup_sleepers *sum = term->sum;

	if (!sum)
		return;
	for (int i = 0; i < RESTING_KINDS; i++)
		sum->resting.threads[i] -= term->resting.threads[i];
	*term = (struct sleepers_term){ .sum = NULL };
	if (--sum->processes)
		return;
	HASH_DEL(*sums, sum);
	free(sum);
}

void sleepers_set(struct cgroup_sleepers **sums, struct sleepers_term *term, uint64_t cgroup,
		  uint64_t parent_cgroup, struct resting resting)
{
	struct cgroup_sleepers *sum;

	HASH_FIND(hh, *sums, &cgroup, sizeof(cgroup), sum);
	if (!sum) {
		sum = xcalloc(1, sizeof(*sum));
		sum->cgroup = cgroup;
		HASH_ADD(hh, *sums, cgroup, sizeof(cgroup), sum);
	}
	sum->parent_cgroup = parent_cgroup;
	sum->processes++;
	for (int i = 0; i < RESTING_KINDS; i++)
		sum->resting.threads[i] += resting.threads[i];
	sleepers_remove(sums, term);
	*term = (struct sleepers_term){ sum, resting };
}
