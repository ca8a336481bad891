/* Posts every slot to one account: a thread's, idle time, other namespaces, or the overflow. */
#pragma once

#include "collect/cpus.h"
#include "collect/switch/program.h"
#include "collect/switch/task_table.h"

enum {
	ACCOUNT_IDLE,
	ACCOUNT_OUTSIDE,
	ACCOUNT_UNATTRIBUTED,
	SPECIAL_ACCOUNTS
};

struct ledger {
	const struct cpus *cpus;
	struct roster *roster;
	struct cgroups *cgroups;
	VEC(int) columns; /* each plan counter's place in a slot; negative for none */
	struct account *special[SPECIAL_ACCOUNTS];
	double clock_rate; /* counters' nanoseconds for each of the program's, which are adjusted */
	bool overflowed;
	bool incomplete;
};

/* Decides what the program has to read for the CPUs' plan, and drops counts made under another. */
bool ledger_plan(struct ledger *ledger, struct switch_settings *settings, struct error *error);
void ledger_post(struct ledger *ledger, const struct drained *drained, bool core_was_resting);
void ledger_forget_counts(struct ledger *ledger);

/* Moves the interval's accounts into the tick. */
void ledger_close(struct ledger *ledger, struct tick *tick);
void ledger_done(struct ledger *ledger);
