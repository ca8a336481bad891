/* Adds each slot to one account: a thread's, idle time, other namespaces, or the overflow. */
#pragma once

#include "collect/cpus.h"
#include "collect/switch/program.h"
#include "collect/switch/task_table.h"
#include "collect/switch/thread_waits.h"

enum {
	ACCOUNT_IDLE,
	ACCOUNT_OUTSIDE,
	ACCOUNT_UNATTRIBUTED,
	SPECIAL_ACCOUNTS
};

struct accounts {
	const struct cpus *cpus;
	struct task_table *table;
	struct cgroups *cgroups;
	VEC(int) columns; /* each plan counter's place in a slot; negative for none */
	struct account *special[SPECIAL_ACCOUNTS];
	struct thread_waits waits;
	VEC(struct switch_exec) early_execs; /* their processes may come with the next drain */
	struct cpu_detail on_cpu;            /* this interval's, while a CPU is inspected */
	bool has_posted;                     /* in this interval */
	double clock_rate; /* converts the BPF program's nanoseconds to the counters' */
	bool overflowed;
	bool incomplete;
};

/* Decides what the program has to read for the CPUs' plan, and drops counts made under another. */
bool accounts_plan(struct accounts *accounts, struct switch_settings *settings,
		   struct error *error);
void accounts_post(struct accounts *accounts, const struct drained *drained, bool core_was_paused);
void accounts_forget_counts(struct accounts *accounts);

/* Moves the interval's accounts into the tick. */
void accounts_close(struct accounts *accounts, struct tick *tick);
void accounts_done(struct accounts *accounts);
