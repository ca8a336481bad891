#include "collect/task/budget.h"

#include <errno.h>
#include <sys/param.h>

#include "util/clock.h"

/*
 * Opening counters for thousands of threads is spread over several ticks. Each may spend a tenth of
 * the interval on it, within bounds, because keys wait meanwhile.
 */
#define LEAST_ATTACH_TIME (60 * NS_PER_MS)
#define MOST_ATTACH_TIME (400 * NS_PER_MS)

struct claim {
	struct process *process;
	struct thread *thread;
};

typedef VEC(struct claim) claims;

static int busiest_first(const void *a, const void *b)
{
	const struct thread *first = ((const struct claim *)a)->thread;
	const struct thread *second = ((const struct claim *)b)->thread;

	return first->recent_cpu_ns != second->recent_cpu_ns
		       ? ORDER(second->recent_cpu_ns, first->recent_cpu_ns)
		       : ORDER(first->id, second->id);
}

static bool has_room(const struct budget *budget, const struct tracking *tracking)
{
	return tracking->descriptors + tracking->set->descriptors <= budget->limit;
}

bool budget_attach(struct budget *budget, struct process *process, struct thread *thread,
		   struct tracking *tracking, bool at_exec)
{
	if (process->denied || !tracking->set->descriptors)
		return true;
	if (!has_room(budget, tracking))
		return false;
	int error = thread_attach(thread, tracking, at_exec);

	if (error && status_of_open_error(error) == PTOP_DENIED)
		process->denied = true;
	thread->wants_groups = error == EMFILE || error == ENFILE;
	return !thread->wants_groups;
}

static void gather(struct process *processes, const struct collector_wants *wants, claims *holders,
		   claims *waiting)
{
	for (struct process *process = processes; process; process = process->hh.next) {
		bool eligible =
			!process->denied && (!wants->one_user || process->uid == wants->user);

		vec_each(thread, &process->threads) {
			if ((*thread)->groups)
				*vec_push(holders) = (struct claim){ process, *thread };
			else if (eligible && (*thread)->wants_groups)
				*vec_push(waiting) = (struct claim){ process, *thread };
		}
	}
}

/* The margin keeps two threads of like size from trading places at every tick. */
static bool evict_for(const struct thread *candidate, claims *holders, struct tracking *tracking)
{
	struct thread *quietest = holders->len ? holders->items[holders->len - 1].thread : NULL;

	if (!quietest || 2 * quietest->recent_cpu_ns >= candidate->recent_cpu_ns)
		return false;
	thread_detach(quietest, tracking);
	quietest->wants_groups = true;
	holders->len--;
	return true;
}

void budget_distribute(struct budget *budget, struct process *processes, struct tracking *tracking)
{
	uint64_t allowed = MAX(tracking->wants->interval_ns / 10, LEAST_ATTACH_TIME);
	uint64_t deadline = now_ns() + MIN(allowed, MOST_ATTACH_TIME);
	claims holders = { 0 };
	claims waiting = { 0 };

	if (tracking->set->descriptors)
		gather(processes, tracking->wants, &holders, &waiting);
	budget->counted = holders.len;
	budget->waiting = 0;
	vec_sort(&waiting, busiest_first);
	if (tracking->descriptors + waiting.len * tracking->set->descriptors > budget->limit)
		vec_sort(&holders, busiest_first);
	vec_each(candidate, &waiting) {
		if (!candidate->process->target && now_ns() > deadline)
			continue;
		while (!candidate->process->denied && !has_room(budget, tracking) &&
		       evict_for(candidate->thread, &holders, tracking)) {
			budget->counted--;
			budget->waiting++;
		}
		budget->waiting += !budget_attach(budget, candidate->process, candidate->thread,
						  tracking, false);
		budget->counted += candidate->thread->groups != NULL;
	}
	vec_free(&holders);
	vec_free(&waiting);
}
