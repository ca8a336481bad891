/*
 * Charges each CPU's counters to the task that ran, at every context switch.
 *
 * Every CPU writes only its own tables, with interrupts off, so there are no locks, atomics or
 * allocations. A table has two halves: a flush closes one for ptop to read, and starts the other.
 * The one shared table is that of waits.bpf.h.
 */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "kernel_fields.h"
#include "layout.h"
#include "waits.bpf.h"

#define WAYS 4
#define TIMED_ONE_IN 32
/* Most command lines fit this, and then take a quarter of the room in the ring. */
#define SHORT_CMDLINE_SIZE 104

struct cpu_state {
	__u64 since;                                 /* 0 until the first charge */
	__u64 voluntary, forced, user_ns, system_ns; /* the running task's totals at `since` */
	__u64 task;                                  /* the one that came in; only ever compared */
	__u64 cost_ns;
	__u32 first, used; /* the open half */
	__u32 slot;        /* the running task's */
	__u32 switches, untimed_mask;
	__u32 drain;
	volatile __u32 busy; /* a flush or a wake-up must not interrupt */
	struct {
		struct switch_count total;
		__u64 address; /* of the kernel's own count, or 0 */
	} counters[SWITCH_MAX_COUNTERS];
	char padding[40]; /* keeps neighbours out of its cache lines */
};

/* An entry holds only if it points below `used`, at a slot of this set; so none is ever cleared. */
struct cache_set {
	__u16 slots[WAYS];
};

#define ARRAY_OF(name, value_type)                      \
	struct {                                        \
		__uint(type, BPF_MAP_TYPE_ARRAY);       \
		__uint(key_size, sizeof(__u32));        \
		__uint(value_size, sizeof(value_type)); \
		__uint(max_entries, 1);                 \
	} name SEC(".maps")

ARRAY_OF(states, struct cpu_state);
ARRAY_OF(cache, struct cache_set);
ARRAY_OF(slots, struct switch_slot);

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
	__uint(max_entries, 1);
} counters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1);
} execs SEC(".maps");

const volatile struct switch_settings settings = { 0 };

/* ptop's PID namespace. */
__u64 own_namespace;
__u32 own_level;

char licence[] SEC("license") = "Dual MIT/GPL";

static __always_inline void *at(void *map, __u32 index)
{
	return bpf_map_lookup_elem(map, &index);
}

static __always_inline struct upid *number_at(struct pid *pid, __u32 level)
{
	return (void *)pid + bpf_core_field_offset(pid->numbers) +
	       (__u64)level * bpf_core_type_size(struct upid);
}

/* 0 outside ptop's namespace. */
static __always_inline __u32 own_number(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *number = number_at(pid, own_level);

	if (BPF_CORE_READ(pid, level) < own_level ||
	    (__u64)BPF_CORE_READ(number, ns) != own_namespace)
		return 0;
	return (__u32)BPF_CORE_READ(number, nr);
}

static __always_inline struct cgroup *cgroup_of(struct css_set *set)
{
	struct cgroup_subsys_state *state = NULL;
	__u64 subsystem;

	if (settings.hierarchy == HIERARCHY_UNIFIED)
		return BPF_CORE_READ(set, dfl_cgrp);
	if (settings.hierarchy == HIERARCHY_PERF_EVENT)
		subsystem = bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id);
	else
		subsystem = bpf_core_enum_value(enum cgroup_subsys_id, cpuacct_cgrp_id);
	bpf_probe_read_kernel(&state, sizeof(state),
			      (void *)set + bpf_core_field_offset(set->subsys) +
				      subsystem * sizeof(state));
	return BPF_CORE_READ(state, cgroup);
}

static __always_inline void copy_name(char *name, struct task_struct *task)
{
	((__u64 *)name)[0] = ((__u64 *)task->comm)[0];
	((__u64 *)name)[1] = ((__u64 *)task->comm)[1];
}

static __always_inline void clear(struct switch_slot *slot, __u32 cpu, __u64 now)
{
	__builtin_memset(slot, 0, sizeof(*slot));
	for (__u32 i = 0; i < settings.counters && i < SWITCH_MAX_COUNTERS; i++)
		slot->counters[i] = (struct switch_count){ 0 };
	slot->cpu = cpu;
	slot->opened_ns = now;
}

/* Where the kernel tags a pointer as RCU-protected, the verifier allows only BPF_CORE_READ. */
static __always_inline void describe(struct switch_slot *slot, struct task_struct *task)
{
	struct mm_struct *mm = task->mm;

	slot->memory_mark = task->min_flt + task->maj_flt + (mm ? mm->total_vm << 32 : 0);
	if (slot->cred != (__u64)task->real_cred)
		slot->uid = BPF_CORE_READ(task, real_cred, euid.val);
	slot->cred = (__u64)task->real_cred;
	slot->total_ns = task->se.sum_exec_runtime;
	slot->threads = (__u32)task->signal->nr_threads;
	copy_name(slot->name, task);
}

/* Done as a task comes in, because by its last switch it may have lost its pids. */
static __always_inline void identify(struct switch_slot *slot, struct task_struct *task)
{
	struct task_struct *leader = task->group_leader;
	struct cgroup *cgroup = cgroup_of(BPF_CORE_READ(task, cgroups));

	describe(slot, task);
	slot->kernel_tid = (__u32)task->pid;
	slot->start_ns = task->start_boottime;
	slot->css_set = (__u64)task->cgroups;
	slot->cgroup = BPF_CORE_READ(cgroup, kn, id);
	slot->parent_cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup, kn, id);
	slot->tid = own_number(task);
	slot->flags = task->flags & PF_KTHREAD ? SLOT_KERNEL_THREAD : 0;
	if (!slot->tid) {
		slot->flags |= task->thread_pid ? SLOT_OUTSIDE : SLOT_RELEASED;
		return;
	}
	slot->pid = own_number(leader);
	slot->ppid = own_number(BPF_CORE_READ(task, real_parent, group_leader));
	slot->process_start_ns = leader->start_boottime;
	slot->departed_ns = task->signal->sum_sched_runtime;
	copy_name(slot->process_name, leader);
}

static __always_inline __u32 find_slot(struct cpu_state *state, __u32 cpu, struct task_struct *task,
				       __u64 now)
{
	__u32 tid = (__u32)task->pid;
	struct cache_set *set = at(&cache, cpu * SWITCH_CACHE_SETS + tid % SWITCH_CACHE_SETS);
	__u32 victim = tid / SWITCH_CACHE_SETS;
	struct switch_slot *slot;

	if (!set)
		return SWITCH_OVERFLOW_SLOT;
#pragma unroll
	for (__u32 way = 0; way < WAYS; way++) {
		__u32 number = set->slots[WAYS - 1 - way];

		slot = number && number < state->used ? at(&slots, state->first + number) : NULL;
		if (slot && slot->kernel_tid == tid && slot->start_ns == task->start_boottime &&
		    slot->css_set == (__u64)task->cgroups && !(slot->flags & SLOT_DEAD))
			return number;
		if (!slot || slot->flags & SLOT_DEAD ||
		    (slot->kernel_tid ^ tid) % SWITCH_CACHE_SETS)
			victim = WAYS - 1 - way;
	}
	slot = state->used < settings.slots ? at(&slots, state->first + state->used) : NULL;
	if (!slot)
		return SWITCH_OVERFLOW_SLOT;
	clear(slot, cpu, now);
	identify(slot, task);
	set->slots[victim % WAYS] = (__u16)state->used;
	return state->used++;
}

static __always_inline void change_state(struct cpu_state *state, __u32 slot_number,
					 struct task_struct *task, enum wait_kind kind, __u64 now)
{
	struct switch_slot *slot = at(&slots, state->first + slot_number);

	if (slot && task->pid)
		begin_wait(slot, task, kind, state->drain, now);
}

static __always_inline void bring_in(struct cpu_state *state, __u32 cpu, struct task_struct *task,
				     __u64 now)
{
	state->slot = find_slot(state, cpu, task, now);
	if (settings.with_waits)
		change_state(state, state->slot, task, WAIT_NONE, now);
	state->since = now;
	state->task = (__u64)task;
	state->voluntary = task->nvcsw;
	state->forced = task->nivcsw;
	if (settings.with_times) {
		state->user_ns = task->utime;
		state->system_ns = task->stime;
	}
}

/* A total that went down belongs to a counter that was opened anew. */
static __always_inline __u64 advance(__u64 *last, __u64 total)
{
	__u64 change = total >= *last ? total - *last : total;

	*last = total;
	return change;
}

static __always_inline void charge_counters(struct cpu_state *state, __u32 cpu,
					    struct switch_slot *slot, __u64 now)
{
	struct bpf_perf_event_value read = { 0 };

	slot->time_ns += now - state->since;
	slot->closed_ns = now;
	for (__u32 i = 0; i < settings.counters && i < SWITCH_MAX_COUNTERS; i++) {
		struct switch_count *total = &state->counters[i].total, *count = &slot->counters[i];

		/*
		 * A failed read gives zeros; ptop knows which counters are missing on which CPU.
		 * A count that is read in place keeps the times of the counter before it.
		 */
		if (state->counters[i].address)
			bpf_probe_read_kernel(&read.counter, sizeof(read.counter),
					      (void *)state->counters[i].address);
		else
			bpf_perf_event_read_value(&counters, cpu * settings.counters + i, &read,
						  sizeof(read));
		count->value += advance(&total->value, read.counter);
		if (!(settings.multiplexed >> i & 1))
			continue;
		count->running_ns += advance(&total->running_ns, read.running);
		count->missed_ns += advance(&total->missed_ns, read.enabled - read.running);
	}
}

static __always_inline void note_gap(struct cpu_state *state, __u64 gap_ns, __u64 now)
{
	struct switch_slot *slot = at(&slots, state->first + state->slot);

	if (slot && state->slot != SWITCH_OVERFLOW_SLOT) {
		slot->gap_ns += gap_ns;
		slot->closed_ns = now;
	}
}

/* The task that was running has left the CPU unseen. */
static __always_inline void note_departure(struct cpu_state *state, __u64 now)
{
	struct switch_slot *slot = at(&slots, state->first + state->slot);

	if (slot)
		slot->total_ns = 0;
	if (settings.with_waits && slot && slot->kernel_tid)
		lose_wait(slot, state->drain, now);
}

/* A switch went unreported, so the counts since the last one are either task's. */
static __always_inline void bridge_gap(struct cpu_state *state, __u32 cpu, struct task_struct *task,
				       __u64 now)
{
	struct switch_slot *unattributed = at(&slots, state->first + SWITCH_OVERFLOW_SLOT);
	__u64 gap_ns = now - state->since;

	if (unattributed)
		charge_counters(state, cpu, unattributed, now);
	note_gap(state, gap_ns, now);
	note_departure(state, now);
	bring_in(state, cpu, task, now);
	note_gap(state, gap_ns, now);
}

static __always_inline void charge(struct cpu_state *state, __u32 cpu, struct task_struct *task,
				   __u32 task_state, __u64 now)
{
	if (!state->since)
		return;
	if (state->task != (__u64)task)
		bridge_gap(state, cpu, task, now);
	struct switch_slot *slot = at(&slots, state->first + state->slot);

	if (!slot)
		return;
	charge_counters(state, cpu, slot, now);
	slot->voluntary += (__u32)(task->nvcsw - state->voluntary);
	slot->forced += (__u32)(task->nivcsw - state->forced);
	slot->state = task_state;
	describe(slot, task);
	if (settings.with_times) {
		slot->user_ns += task->utime - state->user_ns;
		slot->system_ns += task->stime - state->system_ns;
	}
	/* An exec in a later thread takes the first one's id, which ends the old one too. */
	if (task_state & TASK_DEAD || (__u32)task->pid != slot->kernel_tid)
		slot->flags |= SLOT_DEAD;
	if (!task->signal->live.counter)
		slot->flags |= SLOT_LAST_OF_PROCESS;
}

/* A sample by the clock's low bits: every Nth switch could lock onto a pattern. */
static __always_inline void add_cost(struct cpu_state *state, __u64 since)
{
	if (!((since >> 4) & state->untimed_mask))
		state->cost_ns += (bpf_ktime_get_ns() - since) * (state->untimed_mask + 1);
}

SEC("tp_btf/sched_switch")
int ptop_switch(const __u64 *arguments)
{
	__u64 now = bpf_ktime_get_ns();
	__u32 cpu = bpf_get_smp_processor_id();
	struct cpu_state *state = at(&states, cpu);
	struct task_struct *leaving = (struct task_struct *)arguments[1];
	int preempted = (__u8)arguments[0];

	if (!state || !state->used)
		return 0;
	__u32 task_state = preempted ? 0 : leaving->__state;

	charge(state, cpu, leaving, task_state, now);
	if (settings.with_waits && state->since && leaving->pid)
		change_state(state, state->slot, leaving,
			     wait_of(leaving, task_state, (int)settings.with_causes, WAIT_SLEEP),
			     now);
	bring_in(state, cpu, (struct task_struct *)arguments[2], now);
	add_cost(state, now);
	state->switches++;
	return 0;
}

/* Interrupts are off here too. This CPU need not be the one on which the task will run. */
static __always_inline void wake(struct task_struct *task, __u32 flags)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct cpu_state *state = at(&states, cpu);

	if (!state || !state->since || state->busy || (!flags && is_awake(task)))
		return;
	__u64 now = bpf_ktime_get_ns();
	__u32 number = find_slot(state, cpu, task, now);
	struct switch_slot *slot = at(&slots, state->first + number);

	if (!slot)
		return;
	begin_wait(slot, task, WAIT_CPU, state->drain, now);
	if (number != SWITCH_OVERFLOW_SLOT && !slot->closed_ns) {
		slot->closed_ns = now;
		slot->flags |= flags;
	}
	add_cost(state, now);
}

SEC("tp_btf/sched_wakeup")
int ptop_wakeup(const __u64 *arguments)
{
	wake((struct task_struct *)arguments[0], 0);
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int ptop_birth(const __u64 *arguments)
{
	wake((struct task_struct *)arguments[0], SLOT_BORN);
	return 0;
}

/* These two come with Linux 5.19. */
SEC("raw_tp/contention_begin")
int ptop_contend(const __u64 *arguments)
{
	if (!(arguments[1] & LCB_F_SPIN))
		note_lock(arguments[0], 1);
	return 0;
}

SEC("raw_tp/contention_end")
int ptop_acquire(const __u64 *arguments)
{
	note_lock(arguments[0], 0);
	return 0;
}

/* Lists the waits that the tasks of ptop's namespace are in, since those began unseen. */
SEC("iter/task")
int ptop_survey(struct bpf_iter__task *iteration)
{
	struct task_struct *task = iteration->task;
	struct switch_slot slot = { .opened_ns = bpf_ktime_get_ns() };

	if (!task || task->exit_state)
		return 0;
	slot.state = task->__state;
	if (slot.state && !settings.with_causes)
		return 0;
	identify(&slot, task);
	slot.flags |= SLOT_SURVEYED;
	slot.closed_ns = slot.opened_ns;
	show_wait(&slot, task, wait_of(task, slot.state, 1, WAIT_UNKNOWN), slot.opened_ns);
	slot.cpu = cpu_of(task);
	bpf_seq_write(iteration->meta->seq, &slot, sizeof(slot));
	return 0;
}

/*
 * Some kernels leave a few switches out of sched_switch. From Linux 6.15 this runs in the task
 * that has come in, and so closes such a gap at once. Unlike the rest, it can be interrupted.
 */
SEC("raw_tp/sched_exit_tp")
int ptop_arrival(void *unused)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct cpu_state *state = at(&states, cpu);
	struct task_struct *task = bpf_get_current_task_btf();

	(void)unused;
	if (!state || state->task == (__u64)task)
		return 0;
	state->busy = 1;
	barrier();
	struct switch_slot *slot = at(&slots, state->first + state->slot);
	__u64 now = bpf_ktime_get_ns();

	if (slot && state->since) {
		charge_counters(state, cpu, slot, now);
		note_departure(state, now);
		bring_in(state, cpu, task, now);
	}
	barrier();
	state->busy = 0;
	return 0;
}

/* Runs on the CPU itself, unless that is offline. Gives the closed half, and its used slots. */
SEC("raw_tp")
int ptop_flush(const struct switch_flush *flush)
{
	__u64 now = bpf_ktime_get_ns();
	__u32 cpu = (__u32)flush->cpu;
	struct cpu_state *state = at(&states, cpu);
	struct task_struct *running = bpf_get_current_task_btf();

	if (!state || state->busy)
		return -1;
	state->busy = 1;
	barrier();
	if (!flush->offline)
		charge(state, cpu, running, 0, now);
	/* A survey takes a running task for one that is ready, which this puts right. */
	if (!flush->offline && settings.with_waits && state->since)
		change_state(state, state->slot, running, WAIT_NONE, now);
	state->drain = (__u32)flush->drain;
	__u32 half = state->first != 2 * cpu * settings.slots;
	__u32 closed = state->used << 1 | half;
	struct switch_slot *overflow = at(&slots, state->first);

	if (overflow && state->used) {
		overflow->cost_ns = state->cost_ns;
		overflow->switches = state->switches;
	}
	state->first = (2 * cpu + !half) * settings.slots;
	state->used = 1;
	state->since = state->cost_ns = state->switches = 0;
	state->untimed_mask = flush->time_every_switch ? 0 : TIMED_ONE_IN - 1;
	overflow = at(&slots, state->first);
	if (overflow)
		clear(overflow, cpu, now);
	if (!flush->offline)
		bring_in(state, cpu, running, now);
	barrier();
	state->busy = 0;
	return (int)closed;
}

/*
 * Runs in ptop, to find where the kernel keeps a count that needs no update: see
 * program_set_counter. The map of counters keeps the event alive.
 */
SEC("raw_tp")
int ptop_locate(const struct switch_location *location)
{
	struct cpu_state *state = at(&states, (__u32)location->cpu);
	struct file **files = BPF_CORE_READ(bpf_get_current_task_btf(), files, fdt, fd);
	__u64 counter = location->counter;
	struct file *file = NULL;

	if (!state || counter >= SWITCH_MAX_COUNTERS)
		return 0;
	if (location->fd >= 0)
		bpf_probe_read_kernel(&file, sizeof(file), files + location->fd);
	struct perf_event *event = BPF_CORE_READ(file, private_data);
	int is_the_one = event && BPF_CORE_READ(event, cpu) == (int)location->cpu;

	state->counters[counter].address = is_the_one ? (__u64)&event->count : 0;
	return 0;
}

/* Runs in ptop, to learn its namespace. */
SEC("raw_tp")
int ptop_meet(void *unused)
{
	struct pid *pid = BPF_CORE_READ(bpf_get_current_task_btf(), thread_pid);
	__u32 level = BPF_CORE_READ(pid, level);
	struct upid *number = number_at(pid, level);

	(void)unused;
	own_level = level;
	own_namespace = (__u64)BPF_CORE_READ(number, ns);
	return BPF_CORE_READ(number, nr);
}

/* `room` must be a constant, or the verifier refuses the reservation. */
static __always_inline void send_exec(struct task_struct *task, unsigned long length, __u32 room)
{
	__u32 pid = own_number(task);
	struct switch_exec *exec =
		pid ? bpf_ringbuf_reserve(&execs, sizeof(*exec) - SWITCH_CMDLINE_SIZE + room, 0)
		    : NULL;

	if (!exec)
		return;
	barrier_var(length);
	if (length > room)
		length = room;
	exec->process_start_ns = task->start_boottime;
	exec->pid = pid;
	exec->length =
		bpf_probe_read_user(exec->cmdline, (__u32)length, (void *)task->mm->arg_start)
			? 0
			: (__u32)length;
	bpf_ringbuf_submit(exec, BPF_RB_NO_WAKEUP);
}

/* A short-lived process's command line would be gone by the next refresh. */
SEC("tp_btf/sched_process_exec")
int ptop_exec(void *unused)
{
	struct task_struct *task = bpf_get_current_task_btf();
	/* The environment lies beyond. */
	unsigned long length = task->mm->arg_end - task->mm->arg_start;

	(void)unused;
	if (length <= SHORT_CMDLINE_SIZE)
		send_exec(task, length, SHORT_CMDLINE_SIZE);
	else
		send_exec(task, length, SWITCH_CMDLINE_SIZE);
	return 0;
}
