/* Turns the waits in slots into each thread's budget for the interval. */
#pragma once

#include "collect/quotas.h"
#include "collect/switch/task_table.h"

struct cpu_user;

/* What one thread has waited in this interval. */
struct wait_sums {
	uint64_t born_ns; /* 0 unless it was seen to be born in this interval */
	struct waits waits;
	uint64_t queued_ns, throttled_ns; /* as in a slot */
};

struct thread_waits {
	struct quotas *quotas;
	bool followed, classified; /* as in the program's settings */
	uint32_t drains;
	uint64_t began_ns; /* the interval's start, by the program's clock */
	/* The CPUs are drained one after another, so an interval's ends are a little uncertain. */
	uint64_t drain_began_ns, drain_ended_ns, earlier_drain_ended_ns, start_skew_ns;
	struct cpu_user *users;
	VEC(struct wait_sums) sums;
};

/* Call this before the slots of each drain. */
void thread_waits_note_drain(struct thread_waits *waits, uint64_t began_ns, uint64_t ended_ns);

/* Whether the slot is only the wake-up of a task whose end the previous drain has reported. */
bool thread_waits_is_late(const struct thread_waits *waits, const struct switch_slot *slot);

/* `thread` is NULL for a task that is none of the targets. */
void thread_waits_post(struct thread_waits *waits, struct table_thread *thread,
		       const struct switch_slot *slot);

/* Ends the interval at the latest drain, and fills the accounts of threads and cgroups. */
void thread_waits_close(struct thread_waits *waits, struct task_table *table,
			const struct tick *tick, bool whole);

/* Starts an interval at the latest drain. */
void thread_waits_restart(struct thread_waits *waits, struct task_table *table);
