/* The few kernel fields that are needed. libbpf finds their places in the running kernel. */
#pragma once

#include "layout.h"

#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400
#define LCB_F_SPIN 0x1
#define PF_KTHREAD 0x00200000

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct upid {
	int nr;
	void *ns;
};
struct pid {
	unsigned level;
	struct upid numbers[1];
};
struct kernfs_node {
	__u64 id;
};
struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};
struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};
struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
};
typedef struct {
	int counter;
} atomic_t;
typedef struct {
	__u32 val;
} kuid_t;
struct signal_struct {
	atomic_t live;
	int nr_threads;
	unsigned long long sum_sched_runtime;
};
struct cred {
	kuid_t euid;
};
struct cfs_rq {
	int throttle_count;
	__u64 throttled_clock_self_time; /* from Linux 6.6 */
	__u64 throttled_clock_pelt_time;
};
struct sched_entity {
	struct cfs_rq *cfs_rq;
	__u64 sum_exec_runtime;
};
struct pt_regs___x86_64 {
	unsigned long orig_ax, di, si, dx, sp;
};
struct pt_regs___arm64 {
	__u64 regs[3], sp, orig_x0;
	int syscallno;
};
struct mm_struct {
	unsigned long total_vm, arg_start, arg_end;
};
struct perf_event {
	struct {
	} count;
	int cpu;
};
struct file {
	void *private_data;
};
struct fdtable {
	struct file **fd;
};
struct files_struct {
	struct fdtable *fdt;
};
struct task_struct {
	unsigned __state;
	unsigned flags;
	int pid;
	int wake_cpu, exit_state;
	unsigned in_iowait : 1;
	struct sched_entity se;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	struct mm_struct *mm;
	__u64 utime, stime;
	unsigned long nvcsw, nivcsw, min_flt, maj_flt;
	__u64 start_boottime;
	const struct cred *real_cred;
	char comm[SWITCH_NAME_SIZE];
	struct files_struct *files;
	struct signal_struct *signal;
	struct css_set *cgroups;
};
struct trace_event_raw_contention_begin {
	unsigned flags;
};
struct bpf_iter_meta {
	struct seq_file *seq;
};
struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};
#pragma clang attribute pop

enum cgroup_subsys_id {
	perf_event_cgrp_id,
	cpuacct_cgrp_id
};
