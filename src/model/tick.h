/*
 * One interval's raw changes. It holds no descriptors, and only what happened:
 * a task with no sample did not run, and was not held up.
 */
#pragma once

#include <sys/types.h>

#include "host/proc.h"
#include "host/system.h"
#include "model/plan.h"
#include "model/waits.h"

#define TASK_NAME_SIZE 64
#define SHORT_NAME_SIZE 16

/*
 * What is known of a task, sent when it is first seen and when that changes. What each frame reads
 * of every task comes first, in few cache lines.
 */
struct task_info {
	uint64_t id; /* never reused, unlike a pid */
	/* The model sets this to the first frame that has the task as it is now. */
	uint64_t changed_in;
	struct resting resting; /* its threads' waits, which go on until it next has a sample */
	pid_t pid, tid, ppid;
	unsigned threads;
	bool kernel_thread;
	bool target; /* named by the user, so shown even when idle */
	bool denied; /* the kernel refused to count it */
	bool exited;
	bool gone; /* reaped: this is its last tick */
	char state;
	int8_t nice;
	bool has_total, has_nice; /* each is read only while it is wanted */
	uid_t uid;
	int cpu;
	uint64_t process_id; /* of a thread's process; 0 for a process */
	uint64_t rss_bytes;
	uint64_t start_ns; /* since boot */
	uint64_t total_ns; /* its CPU time since then */
	char name[TASK_NAME_SIZE];
	/* The program that mostly had the CPU while it waited for one; only if it has a sample. */
	char behind[SHORT_NAME_SIZE];
	const char *user;
	char *cmdline, *cgroup; /* NULL: not read this time */
	uint64_t last_ran;      /* a frame's number; only in a whole tick */
};

typedef VEC(struct task_info) task_list;

struct task_info task_info_from(const struct proc_stat *stat);

enum row_kind {
	ROW_PROCESS,
	ROW_THREAD,
	ROW_CPU,
	ROW_CGROUP,
	ROW_IDLE,
	ROW_OUTSIDE, /* tasks of other PID namespaces */
	ROW_UNATTRIBUTED,
	/* The model makes these two sums. The inherit engine's tasks are ROW_TOTAL too. */
	ROW_EXITED,
	ROW_TOTAL,
	ROW_SOCKET, /* the model's sum of a socket's CPUs */
};

/*
 * A process's sample precedes those of its threads. It holds the inputs that the kernel keeps
 * for whole processes, and for the other measures whatever no thread accounts for.
 *
 * Samples in a row that have the same kind and id are one target's, and are added up. A thread on a
 * hybrid CPU has one for each core type that it ran on, so that each is scaled by its own times.
 */
struct sample {
	enum row_kind kind;
	uint64_t id;           /* a task's or a cgroup's id, or a CPU's number */
	const char *core_type; /* for a CPU */
	bool of_cgroup;        /* it is a CPU's, but holds only what one cgroup did there */
	uint8_t core_index;    /* the place among the core PMUs of the one that counted it */
	bool has_socket;       /* for a CPU */
	int socket;
};

/* A cgroup may have several samples, which are added up. The last alone has its CGROUP_INPUTS. */
struct cgroup_note {
	uint64_t id, parent_id;
	char *path;
};

/* A cgroup that used up its CPU quota in this interval. */
struct quota_note {
	char *path;
	double cpus;      /* the limit */
	uint64_t held_ns; /* clock time, not summed over threads */
	VEC(pid_t) pids;  /* the processes that waited for it */
};

typedef VEC(struct quota_note) quota_notes;

void quota_notes_clear(quota_notes *notes);

struct counter_state {
	enum ptop_status status; /* PTOP_EXACT, or why no target has it */
	enum event_mode mode;
	unsigned part; /* 0 unless its group had to be split */
};

struct tick_summary {
	uint64_t time_ns; /* since the epoch */
	uint64_t boot_time_ns;
	uint64_t interval_ns;
	uint64_t own_cpu_ns; /* what ptop itself used */
	const char *engine;
	const char *engine_reason, *engine_brief; /* why that one: a sentence, and a few words */
	bool overflowed;                          /* the switch engine's tables were full */
	bool some_unseen; /* counts were lost, so a task with no sample may have run */
	bool cgroups_hold_descendants;
	bool waits_sampled; /* a resting thread could have been woken without a sign */
	size_t threads_watched, threads_waiting; /* threads with counters, and waiting for them */
	size_t tasks_missed; /* they started and ended between the task engine's looks */
	bool taking_turns;
	unsigned reopenings;     /* how often counters have appeared, vanished or been regrouped */
	unsigned missing_inputs; /* those that this kernel does not keep for tasks */
	struct system_state system;
};

/* What ran on the one CPU that is being inspected. It is not recorded. */
struct cpu_detail {
	bool known; /* The samples cover the whole interval. */
	int cpu;
	VEC(struct sample) samples; /* in no order; a thread may have several */
	VEC(struct reading) readings;
};

void cpu_detail_clear(struct cpu_detail *detail);

struct tick {
	/* If not 0, the tick is whole: it describes every task, and this is its frame's number. */
	uint64_t number;
	uint64_t last_dropped_id; /* tasks up to this id belonged to an engine that was replaced */
	struct tick_summary summary;
	VEC(struct counter_state) counters[SCOPE_COUNT];
	task_list tasks;
	VEC(struct cgroup_note) cgroups; /* all, parents first; empty unless they are wanted */
	quota_notes quotas;
	struct fired fired; /* only from a recording */
	VEC(struct sample) samples;
	VEC(struct reading) readings; /* `measures` for each sample */
	size_t measures;
	struct cpu_detail on_cpu;
};

/* The inputs that ticks hold under this plan. The readings of the others mean nothing. */
static inline unsigned tick_inputs(const struct plan *plan)
{
	return (INPUT_BIT(INPUT_COUNT) - 1) & ~(plan->inputs & BUDGET_INPUTS ? 0 : BUDGET_INPUTS) &
	       ~(plan->inputs & BYTE_INPUTS ? 0 : BYTE_INPUTS) &
	       ~(plan->inputs & CGROUP_INPUTS ? 0 : CGROUP_INPUTS);
}

void tick_reset(struct tick *tick, const struct plan *plan);
void tick_done(struct tick *tick);

/* Takes over the info's strings. */
void tick_add_task(struct tick *tick, const struct task_info *info);

/* Gives the sample's readings, all idle. They move when another sample is added. */
struct reading *tick_add_sample(struct tick *tick, struct sample sample);

/* Adds a sample for each core type's row of readings, except for empty rows after the first. */
void tick_add_samples(struct tick *tick, struct sample sample, const struct reading *rows,
		      size_t core_types);

/* One target's sums over an interval: a row of plan_measures() readings for each core type. */
struct account {
	size_t core_types;
	struct reading rows[];
};

/* Adds one row to an account, which is made if it is NULL. NULL `readings` are all idle. */
void account_add(struct account **account, size_t core_type, const struct reading *readings,
		 size_t measures);

static inline struct reading *tick_readings(const struct tick *tick, size_t sample)
{
	return &tick->readings.items[sample * tick->measures];
}

/* The reading of an input that was followed for all of `time_ns`. */
static inline struct reading reading_whole(uint64_t amount, uint64_t time_ns)
{
	return (struct reading){ amount, time_ns, time_ns, .status = PTOP_EXACT };
}

static inline struct reading reading_unknown(enum ptop_status status, uint64_t time_ns)
{
	return (struct reading){ .unwatched = status == PTOP_NOT_SUPPORTED ? 0 : time_ns,
				 .status = status };
}
