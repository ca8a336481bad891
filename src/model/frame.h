/* One interval, worked out: a row for every task and CPU, and the machine's totals. */
#pragma once

#include <uthash.h>

#include "model/figures.h"

struct rollup_node;
struct totals;

/* Each frame visits every task, so what it reads there comes first, in few cache lines. */
struct task {
	UT_hash_handle hh;
	struct task *process;    /* itself, for a process */
	struct figures *figures; /* NULL if it did not run in this frame */
	uint64_t last_ran;       /* the number of that frame */
	bool folded;             /* it has exited, and a row for its name stands for it */
	struct task_info info;
	uint64_t rested_ns[RESTING_KINDS]; /* what the totals do not hold yet */
	uint64_t rested_until_ns;          /* the totals' elapsed time that those cover */
	struct rollup_node *lineage;       /* its row in the totals by ancestry */
	uint64_t lineage_name;
	bool total_has_gap; /* it has run with no sum of its own in the totals */
	bool listed;        /* the whole tick that is being applied describes it */
};

#define NO_SOCKET (-1)

struct row {
	enum row_kind kind;
	const struct task *task; /* for a process or a thread */
	int cpu;                 /* the number of a CPU or a socket */
	const char *core_type;
	const struct figures *figures;
	const struct rollup_node *sum; /* for a cgroup, exited processes or a total */
	int socket;                    /* for a CPU or a socket; may be NO_SOCKET */
	unsigned descendants;          /* how many other processes a closed branch's figures hold */
};

typedef VEC(struct row) row_list;

/* What stays the same about a row from frame to frame. Never 0. */
typedef uint64_t row_key;

struct frame {
	const struct plan *plan;
	uint64_t number;
	struct tick_summary summary;
	VEC(struct counter_state) counters[SCOPE_COUNT];
	row_list rows;
	row_list sockets; /* empty if the CPUs' sockets are unknown */
	struct {
		bool known;
		int cpu;
		row_list rows; /* threads, with only what they did on that CPU */
	} on_cpu;
	const struct totals *run_totals;
	quota_notes quotas;
	struct fired fired;
	const struct task *tasks; /* all that are known, in order of arrival */
	const struct figures *totals[SCOPE_COUNT];
	VEC(struct count) cpu_counts; /* of every counter that the CPUs had open, in any scope */
	uint64_t totals_ns;           /* the time that rows of totals cover */
	struct value load;            /* percent of all CPUs' time */
	size_t cpus, processes, threads, cgroups;
};

row_key row_key_of(const struct row *row);
const struct row *frame_find(const struct frame *frame, row_key key);
const char *row_kind_name(enum row_kind kind);

static inline bool row_is_of_cpus(const struct row *row)
{
	return row->kind == ROW_CPU || row->kind == ROW_SOCKET;
}

/* Many hypervisors give each virtual CPU a socket of its own, which says nothing. */
static inline bool frame_has_several_sockets(const struct frame *frame)
{
	return frame->sockets.len > 1 && frame->sockets.len < frame->cpus;
}

/* NULL for a CPU or a socket. */
const char *row_name(const struct row *row);

/* Marks what this machine cannot count, and works out the metrics. */
void frame_finish_figures(const struct frame *frame, struct figures *figures, bool denied,
			  uint64_t interval_ns);

/* The mode that a column's counters share, if they counted in only one. */
enum event_mode frame_mode_of(const struct frame *frame, struct ref column, enum scope scope);
