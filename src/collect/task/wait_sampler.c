#include "collect/task/wait_sampler.h"

#include <sys/param.h>

#include "collect/task/thread_state.h"
#include "util/clock.h"

#define BUSY_DIVISOR 100 /* a thread that runs for less of the interval gets few looks */

/* The mean time between rounds, and the most threads that a round looks at. */
struct pace {
	uint64_t pause_ns;
	size_t looks;
};

static const struct pace for_targets = { 5 * NS_PER_MS, 8 };
static const struct pace for_the_machine = { 40 * NS_PER_MS, 8 };
/* Enough to notice soon that a thread has changed its ways. */
static const struct pace for_settled = { 333 * NS_PER_MS, 8 };

void wait_sampler_choose(struct wait_sampler *sampler, struct process *processes,
			 const struct tracking *tracking)
{
	sampler->unsettled.threads.len = sampler->settled.threads.len = 0;
	for (struct process *process = tracking_has_budget(tracking) ? processes : NULL; process;
	     process = process->hh.next) {
		if ((!process->ran_last_time && !process->target) ||
		    process->pid == tracking->own_pid)
			continue;
		vec_each(item, &process->threads) {
			struct thread *thread = *item;
			bool matters =
				process->target || wait_is_hold(thread->wait.latest_cause) ||
				thread->recent_cpu_ns > tracking->wants->interval_ns / BUSY_DIVISOR;
			bool unsettled = thread->often_blocked &&
					 !wait_estimate_is_settled(&thread->wait, matters);

			if (thread->wait.hidden ||
			    (!thread->ran_last_time && !process->is_fresh_target))
				continue;
			if (unsettled || process->is_fresh_target)
				*vec_push(&sampler->unsettled.threads) = thread;
			else
				*vec_push(&sampler->settled.threads) = thread;
		}
		process->is_fresh_target = false;
	}
}

static uint64_t service(struct wait_sampler *sampler, struct sampled_threads *list,
			struct pace pace)
{
	uint64_t now = now_ns();

	if (!list->threads.len)
		return NEVER;
	if (now < list->due)
		return list->due;
	for (size_t i = 0; i < MIN(pace.looks, list->threads.len); i++) {
		struct thread *thread = list->threads.items[list->next++ % list->threads.len];
		bool hidden = false;

		wait_estimate_note(&thread->wait,
				   thread_state_read(thread->pid, thread->tid, &hidden));
	}
	/* Uneven pauses cannot fall into step with a thread's own rhythm. */
	list->due = now + pace.pause_ns / 2 +
		    pace.pause_ns * (uint64_t)rand_r(&sampler->seed) / RAND_MAX;
	return list->due;
}

uint64_t wait_sampler_service(struct wait_sampler *sampler, bool has_targets)
{
	uint64_t due =
		service(sampler, &sampler->unsettled, has_targets ? for_targets : for_the_machine);
	uint64_t settled_due = service(sampler, &sampler->settled, for_settled);

	return MIN(due, settled_due);
}

void wait_sampler_done(struct wait_sampler *sampler)
{
	vec_free(&sampler->unsettled.threads);
	vec_free(&sampler->settled.threads);
}
