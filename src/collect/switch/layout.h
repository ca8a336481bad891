/* What the BPF program and ptop share. */
#pragma once

#include <linux/types.h>

#include "model/wait_kind.h"

#define SWITCH_MAX_COUNTERS 64
#define SWITCH_NAME_SIZE 16
#define SWITCH_CACHE_SETS 2048
#define SWITCH_CMDLINE_SIZE 488
#define SWITCH_WAIT_ENTRIES 65536

/* A CPU's first slot takes what does not fit, and what has no known owner. */
#define SWITCH_OVERFLOW_SLOT 0

enum switch_hierarchy {
	HIERARCHY_UNIFIED,
	HIERARCHY_PERF_EVENT,
	HIERARCHY_CPUACCT,
};

/* Constant once loaded, so that the verifier drops the code that a plan does not need. */
struct switch_settings {
	__u64 multiplexed; /* a bit for each counter whose running time matters */
	__u32 counters;
	__u32 slots; /* in each half of each CPU's table */
	__u32 hierarchy;
	__u32 with_times;  /* user and system time */
	__u32 with_waits;  /* the time off the CPU, ready or blocked */
	__u32 with_causes; /* and what each blocked task waits for */
};

enum {
	SLOT_KERNEL_THREAD = 1 << 0,
	SLOT_OUTSIDE = 1 << 1,  /* has no pid in ptop's namespace */
	SLOT_RELEASED = 1 << 2, /* had lost its pids when the slot was opened */
	SLOT_DEAD = 1 << 3,
	SLOT_LAST_OF_PROCESS = 1 << 4, /* every thread of its process has begun to exit */
	SLOT_BORN = 1 << 5,
	SLOT_SURVEYED = 1 << 6, /* it only tells which wait the task was found in */
};

struct switch_count {
	__u64 value;
	__u64 running_ns, missed_ns; /* time with and without a counter */
};

/* What one task did on one CPU, or its wake-ups from there, between two drains. A task may have
 * several. */
struct switch_slot {
	__u32 kernel_tid; /* 0 is the idle task */
	__u32 flags;
	__u64 start_ns;
	__u64 css_set; /* only ever compared: another one means another cgroup */
	__u64 time_ns;
	__u64 gap_ns; /* time in which it may have run, and was not charged */
	__u64 closed_ns;
	__u64 memory_mark; /* changes when it faults, maps or unmaps */
	__u64 total_ns;    /* its CPU time by the kernel's clock; 0 if it left the CPU unseen */
	__u64 cred;        /* only ever compared: another one may mean another user */
	__u32 voluntary, forced;
	__u32 state, uid;
	char name[SWITCH_NAME_SIZE];
	/* The waits that ended here, but not one that began before the last drain. */
	__u64 wait_ns[WAIT_KINDS];
	/* Of all waits for a CPU that ended here, whenever they began. */
	__u64 queued_ns, throttled_ns;
	/* The task's latest change of state here. */
	__u64 changed_ns;
	__u32 wait_cpu;
	__u16 wait_kind, wait_is_throttled;
	/* Written once. */
	__u64 opened_ns;
	__u64 process_start_ns;
	__u64 departed_ns; /* the CPU time of its process's threads that have ended */
	__u64 cgroup, parent_cgroup;
	__u32 tid, pid, ppid, threads;
	char process_name[SWITCH_NAME_SIZE];
	__u64 user_ns, system_ns;
	__u64 cost_ns; /* in the overflow slot: the program's own time on this CPU */
	__u32 cpu, switches;
	struct switch_count counters[];
};

struct switch_exec {
	__u64 process_start_ns;
	__u32 pid;
	__u32 length;
	char cmdline[SWITCH_CMDLINE_SIZE];
};

/* The arguments of a flush. */
struct switch_flush {
	__u64 cpu;
	__u64 offline;
	__u64 time_every_switch;
	__u64 drain; /* its number */
};

/* A counter's descriptor, or -1. */
struct switch_location {
	__u64 cpu;
	__u64 counter;
	__s64 fd;
};
