#include "profile/off_cpu.h"

#include "util/clock.h"

enum waiter_state {
	WAITER_RUNS,
	WAITER_SLEEPS,
	WAITER_IS_PREEMPTED,
};

struct waiter {
	pid_t tid;
	enum waiter_state state;
	uint64_t since;      /* The time up to here has been added. */
	struct stack *stack; /* of its latest sample, until it runs again */
	UT_hash_handle hh;
};

static struct waiter *waiter_of(struct waiters *waiters, pid_t tid)
{
	struct waiter *waiter;

	HASH_FIND_INT(waiters->by_tid, &tid, waiter);
	if (!waiter) {
		waiter = xcalloc(1, sizeof(*waiter));
		waiter->tid = tid;
		HASH_ADD_INT(waiters->by_tid, tid, waiter);
	}
	return waiter;
}

static void add_weight(struct stack_histogram *histogram, struct stack *stack, uint64_t samples,
		       uint64_t ns)
{
	stack->samples = samples;
	stack->events = ns;
	stack_histogram_add_stack(histogram, stack);
}

static void add_time(struct waiters *waiters, struct stack_histogram *histogram,
		     struct waiter *waiter, uint64_t until, bool ends)
{
	uint64_t ns = excess(until, waiter->since);

	waiter->since += ns;
	if (waiter->state == WAITER_SLEEPS)
		add_weight(histogram, waiter->stack, ends, ns);
	else if (waiter->state == WAITER_IS_PREEMPTED)
		waiters->preempted_ns += ns;
}

static void end_wait(struct waiters *waiters, struct stack_histogram *histogram,
		     struct waiter *waiter, uint64_t time)
{
	add_time(waiters, histogram, waiter, time, true);
	free(waiter->stack);
	waiter->stack = NULL;
	waiter->state = WAITER_RUNS;
}

static void begin_wait(struct stack_histogram *histogram, struct spaces *spaces,
		       struct waiter *waiter, const struct ring_record *record)
{
	waiter->since = record->time;
	waiter->state = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? WAITER_IS_PREEMPTED
									   : WAITER_SLEEPS;
	if (waiter->stack)
		return;
	/* With its sample lost, the wait still has a length. */
	struct ring_record unknown = { .kind = RECORD_SAMPLE,
				       .pid = record->pid,
				       .tid = record->tid };

	waiter->stack = stack_of_sample(histogram, spaces, &unknown);
	waiter->stack->end = STACK_CUT;
}

void waiters_add(struct waiters *waiters, struct stack_histogram *histogram, struct spaces *spaces,
		 const struct ring_record *record)
{
	bool is_sample = record->kind == RECORD_SAMPLE, is_switch = record->kind == RECORD_SWITCH;

	if (!is_sample && !is_switch) {
		spaces_follow(spaces, record);
		if (record->kind != RECORD_EXIT)
			return;
	}
	struct waiter *waiter = waiter_of(waiters, record->tid);

	if (is_switch && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		end_wait(waiters, histogram, waiter, record->time);
		return;
	}
	/* The thread has run, so the end of its wait was lost, and nobody knows when it came. */
	if (waiter->state != WAITER_RUNS || !is_switch)
		end_wait(waiters, histogram, waiter, waiter->since);
	if (is_sample) {
		waiter->stack = stack_of_sample(histogram, spaces, record);
	} else if (is_switch) {
		begin_wait(histogram, spaces, waiter, record);
	} else {
		HASH_DEL(waiters->by_tid, waiter);
		free(waiter);
	}
}

void waiters_add_time(struct waiters *waiters, struct stack_histogram *histogram, uint64_t until)
{
	for (struct waiter *waiter = waiters->by_tid; waiter; waiter = waiter->hh.next)
		add_time(waiters, histogram, waiter, until, false);
}

void waiters_add_unfinished(const struct waiters *waiters, struct stack_histogram *histogram)
{
	for (const struct waiter *waiter = waiters->by_tid; waiter; waiter = waiter->hh.next)
		if (waiter->state == WAITER_SLEEPS)
			add_weight(histogram, waiter->stack, 1, 0);
}

void waiters_done(struct waiters *waiters)
{
	struct waiter *waiter = waiters->by_tid;

	HASH_CLEAR(hh, waiters->by_tid);
	for (struct waiter *next; waiter; waiter = next) {
		next = waiter->hh.next;
		free(waiter->stack);
		free(waiter);
	}
}
