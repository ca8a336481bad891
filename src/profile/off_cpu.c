#include "profile/off_cpu.h"

#include <sys/param.h>

#include "host/proc.h"
#include "util/clock.h"
#include "util/file.h"

#define CPU_WAIT_FRAME "[waiting for a CPU]"
/* A running thread's CPU time advances at each timer tick, which nohz_full makes rare. */
#define SEVERAL_TICKS (50 * NS_PER_MS)
#define SEVERAL_RARE_TICKS (3 * NS_PER_S)

enum waiter_state {
	WAITER_RUNS,
	WAITER_WAITS,
	WAITER_MAY_RUN, /* It was running or ready at the start, and has had no record since. */
};

struct waiter {
	pid_t pid, tid;
	enum waiter_state state;
	uint64_t since;      /* The time up to here has been added. */
	struct stack *stack; /* of its latest sample, until it runs again */
	uint64_t cpu_ns;     /* when it became WAITER_MAY_RUN */
	uint64_t check_due;  /* when to look whether that has advanced */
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

static void add_time(struct stack_histogram *histogram, struct waiter *waiter, uint64_t until,
		     bool ends)
{
	uint64_t ns = excess(until, waiter->since);

	if (waiter->state != WAITER_WAITS)
		return;
	waiter->since += ns;
	add_weight(histogram, waiter->stack, ends, ns);
}

static void end_wait(struct stack_histogram *histogram, struct waiter *waiter, uint64_t time)
{
	add_time(histogram, waiter, time, true);
	free(waiter->stack);
	waiter->stack = NULL;
	waiter->state = WAITER_RUNS;
}

/* The label replaces the kernel's frames, which mostly show the interrupt that took the CPU. */
static struct stack *as_cpu_wait(struct stack *stack, struct spaces *spaces, size_t most)
{
	size_t first = 0;

	while (first < stack->depth && stack->locations[first].object == spaces->kernel)
		first++;
	size_t kept = MIN(stack->depth - first, most - 1);

	if (first + kept < stack->depth)
		stack->end = STACK_TOO_DEEP;
	stack = xreallocarray(stack, 1,
			      sizeof(*stack) + (stack->depth + 1) * sizeof(struct location));
	memmove(stack->locations + 1, stack->locations + first, kept * sizeof(struct location));
	stack->locations[0] =
		(struct location){ objects_named(&spaces->objects, OBJECT_LABEL, CPU_WAIT_FRAME) };
	stack->depth = kept + 1;
	return stack;
}

static uint64_t time_for_ticks(void)
{
	char cpus[8];

	file_read_text(cpus, sizeof(cpus), "/sys/devices/system/cpu/nohz_full");
	return *cpus >= '0' && *cpus <= '9' ? SEVERAL_RARE_TICKS : SEVERAL_TICKS;
}

static void begin_doubt(struct waiter *waiter, pid_t pid)
{
	uint64_t delay;

	waiter->state = WAITER_MAY_RUN;
	waiter->pid = pid;
	waiter->check_due = proc_read_schedstat(pid, waiter->tid, &waiter->cpu_ns, &delay)
				    ? now_ns() + time_for_ticks()
				    : NEVER;
}

/* A thread that never gets a CPU has no records, like one that never leaves its CPU. */
static void check_for_starving(struct waiter *waiter)
{
	uint64_t cpu_ns, delay;

	waiter->check_due = NEVER;
	if (proc_read_schedstat(waiter->pid, waiter->tid, &cpu_ns, &delay) &&
	    cpu_ns == waiter->cpu_ns)
		waiter->state = WAITER_WAITS;
}

static void begin_wait(struct stack_histogram *histogram, struct spaces *spaces,
		       struct waiter *waiter, const struct ring_record *record)
{
	waiter->since = record->time;
	waiter->state = WAITER_WAITS;
	/* Without a sample, the wait still has a length. */
	if (!waiter->stack) {
		struct ring_record unknown = { .kind = RECORD_SAMPLE,
					       .pid = record->pid,
					       .tid = record->tid };

		waiter->stack = stack_of_sample(histogram, spaces, &unknown);
		waiter->stack->end = STACK_CUT;
	}
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		waiter->stack = as_cpu_wait(waiter->stack, spaces, histogram->depth);
	if (record->may_run)
		begin_doubt(waiter, record->pid);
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
		if (waiter->state == WAITER_MAY_RUN)
			waiter->state = WAITER_WAITS;
		end_wait(histogram, waiter, record->time);
		return;
	}
	/* The thread has run, so the end of its wait was lost, and nobody knows when it came. */
	if (waiter->state != WAITER_RUNS || !is_switch)
		end_wait(histogram, waiter, waiter->since);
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
	for (struct waiter *waiter = waiters->by_tid; waiter; waiter = waiter->hh.next) {
		if (waiter->state == WAITER_MAY_RUN && until >= waiter->check_due)
			check_for_starving(waiter);
		add_time(histogram, waiter, until, false);
	}
}

void waiters_add_unfinished(const struct waiters *waiters, struct stack_histogram *histogram)
{
	for (const struct waiter *waiter = waiters->by_tid; waiter; waiter = waiter->hh.next)
		if (waiter->state == WAITER_WAITS)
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
