/*
 * The part of the BPF program that follows tasks while they are off the CPU.
 *
 * A wait may begin on one CPU and end on another, so its start is kept in a table that all share.
 * The scheduler's locks order the changes to one task's entry. Tasks whose ids collide take the
 * entry from each other, and ptop then finds some of their time missing, and marks it.
 */
#pragma once

#include "collect/blocking_call.h"
#include "kernel_fields.h"

#define SCATTER 40503  /* keeps neighbouring ids out of each other's cache lines */
#define CLOCK_SHIFT 10 /* 32 bits of the throttled time then last over an hour */

struct wait_entry {
	__u32 kernel_tid;
	__u32 drain; /* the one that the wait began after */
	__u64 since;
	__u64 queue;          /* its run queue, if a quota has ever throttled that */
	__u32 throttled_mark; /* that queue's throttled time at `since` */
	__u16 lock;           /* from the address of the kernel lock that it is after, or 0 */
	__u16 kind;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct wait_entry));
	__uint(max_entries, 1);
} waits SEC(".maps");

static __always_inline struct wait_entry *entry_for(__u32 kernel_tid)
{
	__u32 index = kernel_tid * SCATTER % SWITCH_WAIT_ENTRIES;

	return bpf_map_lookup_elem(&waits, &index);
}

/* NULL if the entry is another task's. */
static __always_inline struct wait_entry *own_entry(__u32 kernel_tid)
{
	struct wait_entry *entry = entry_for(kernel_tid);

	return entry && entry->kernel_tid == kernel_tid ? entry : NULL;
}

/* The kernel also wakes tasks that have not yet gone to sleep. */
static __always_inline int is_awake(struct task_struct *task)
{
	struct wait_entry *entry = own_entry((__u32)task->pid);

	return entry && entry->kind <= WAIT_CPU;
}

/* Spin locks are taken and released within the wait for a mutex, so the address must match. */
static __always_inline void note_lock(__u64 address, int wanted)
{
	struct wait_entry *entry = own_entry((__u32)bpf_get_current_pid_tgid());
	__u16 lock = (__u16)(address >> 1 | 1);

	if (entry && (wanted || entry->lock == lock))
		entry->lock = wanted ? lock : 0;
}

static __always_inline enum wait_kind wait_in_call(struct task_struct *task, enum call_class *class)
{
	struct pt_regs___x86_64 *x86 = (void *)bpf_task_pt_regs(task);
	struct pt_regs___arm64 *arm = (void *)x86;
	struct futex_call call = { 0 };

	if (bpf_core_field_exists(x86->orig_ax)) {
		*class = call_class_on_x86_64((long)x86->orig_ax);
		call = (struct futex_call){ x86->di, x86->si, x86->dx, x86->sp };
	} else if (bpf_core_field_exists(arm->syscallno)) {
		*class = call_class_on_arm64(BPF_CORE_READ(arm, syscallno));
		if (*class == CALL_FUTEX)
			call = (struct futex_call){ BPF_CORE_READ(arm, orig_x0),
						    BPF_CORE_READ(arm, regs[1]),
						    BPF_CORE_READ(arm, regs[2]),
						    BPF_CORE_READ(arm, sp) };
	} else {
		return WAIT_UNKNOWN;
	}
	if (*class == CALL_FUTEX)
		return wait_in_futex(&call);
	return *class == CALL_ANY_FUTEX   ? WAIT_ANY_FUTEX
	       : *class == CALL_FILE_LOCK ? WAIT_CONTENDED
	       : *class == CALL_SEMAPHORE ? WAIT_LOCK
	       : *class == CALL_SYNC      ? WAIT_IO
					  : WAIT_SLEEP;
}

/* `otherwise` is for an uninterruptible wait with no sign of its cause. */
static __always_inline enum wait_kind wait_of(struct task_struct *task, __u32 state, int with_cause,
					      enum wait_kind otherwise)
{
	enum call_class class = CALL_OTHER;

	if (!state || state & TASK_DEAD)
		return state ? WAIT_NONE : WAIT_CPU;
	if (!with_cause || state & TASK_NOLOAD)
		return WAIT_SLEEP;
	if (BPF_CORE_READ_BITFIELD(task, in_iowait))
		return WAIT_IO;
	enum wait_kind kind = task->flags & PF_KTHREAD ? WAIT_SLEEP : wait_in_call(task, &class);

	if (!(state & TASK_UNINTERRUPTIBLE))
		return state & TASK_INTERRUPTIBLE ? kind : WAIT_SLEEP;
	struct wait_entry *entry = own_entry((__u32)task->pid);

	if (entry && entry->lock)
		return WAIT_CONTENDED;
	if (class == CALL_SYNC)
		return WAIT_IO;
	/* Without the tracepoints of locks, it could be one of those. */
	if (otherwise == WAIT_UNKNOWN ||
	    !bpf_core_type_exists(struct trace_event_raw_contention_begin))
		return WAIT_UNKNOWN;
	return class == CALL_FILE ? WAIT_IO : otherwise;
}

static __always_inline __u32 cpu_of(struct task_struct *task)
{
	return bpf_core_field_exists(task->wake_cpu) ? (__u32)task->wake_cpu : 0;
}

static __always_inline struct cfs_rq *limited_queue_of(struct task_struct *task)
{
	struct cfs_rq *queue = NULL;

	return bpf_core_field_exists(queue->throttled_clock_pelt_time) ? task->se.cfs_rq : NULL;
}

static __always_inline void show_wait(struct switch_slot *slot, struct task_struct *task,
				      enum wait_kind kind, __u64 now)
{
	struct cfs_rq *queue = kind == WAIT_CPU ? limited_queue_of(task) : NULL;

	slot->changed_ns = now;
	slot->wait_kind = (__u16)kind;
	slot->wait_is_throttled = queue && queue->throttle_count;
	slot->wait_cpu = cpu_of(task);
}

/* This grows each time that the quota of the queue's cgroup, or of one above it, is refilled. */
static __always_inline __u32 throttled_time_of(struct cfs_rq *queue)
{
	return (__u32)((bpf_core_field_exists(queue->throttled_clock_self_time)
				? BPF_CORE_READ(queue, throttled_clock_self_time)
				: BPF_CORE_READ(queue, throttled_clock_pelt_time)) >>
		       CLOCK_SHIFT);
}

static __always_inline void end_wait(struct switch_slot *slot, const struct wait_entry *entry,
				     __u32 drain, __u64 now)
{
	__u64 length = now > entry->since ? now - entry->since : 0;
	__u64 kind = entry->kind;

	if (entry->drain == drain)
		slot->wait_ns[kind % WAIT_KINDS] += length;
	if (kind != WAIT_CPU)
		return;
	slot->queued_ns += length;
	if (!entry->queue)
		return;
	__u64 throttled = (__u64)(throttled_time_of((void *)entry->queue) - entry->throttled_mark)
			  << CLOCK_SHIFT;

	slot->throttled_ns += throttled < length ? throttled : length;
}

static __always_inline void begin_wait(struct switch_slot *slot, struct task_struct *task,
				       enum wait_kind kind, __u32 drain, __u64 now)
{
	__u32 kernel_tid = (__u32)task->pid;
	struct wait_entry *entry = entry_for(kernel_tid);
	struct cfs_rq *queue = kind == WAIT_CPU ? limited_queue_of(task) : NULL;

	if (!entry)
		return;
	if (entry->kernel_tid != kernel_tid)
		entry->lock = 0;
	else if (entry->kind != WAIT_NONE)
		end_wait(slot, entry, drain, now);
	show_wait(slot, task, kind, now);
	entry->kernel_tid = kernel_tid;
	entry->drain = drain;
	entry->since = now;
	entry->kind = (__u16)kind;
	entry->queue = 0;
	if (queue && (queue->throttle_count || queue->throttled_clock_pelt_time)) {
		entry->queue = (__u64)queue;
		entry->throttled_mark = throttled_time_of(queue);
	}
}

static __always_inline void lose_wait(struct switch_slot *slot, __u32 drain, __u64 now)
{
	struct wait_entry *entry = own_entry(slot->kernel_tid);

	/* It may have come in on another CPU meanwhile. */
	if (!entry || entry->since != slot->changed_ns)
		return;
	slot->changed_ns = entry->since = now;
	slot->wait_kind = entry->kind = WAIT_UNKNOWN;
	entry->drain = drain;
}
