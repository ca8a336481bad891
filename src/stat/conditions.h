/* Notices what makes repeated runs a poor measure. `stat -r` and `compare` both warn of it. */
#pragma once

#include <stdio.h>

#include "counter/count.h"
#include "model/statistics.h"
#include "process/child.h"
#include "util/vec.h"

/* What one command's runs met with. A zeroed one has had no runs. */
struct conditions {
	const char *name;   /* for messages; NULL if it is the only command */
	struct drift drift; /* of the logarithm of the elapsed time */
	uint64_t elapsed_ns, cpu_ns, thread_cpu_ns, run_delay_ns, forced_switches;
	bool left_running;
	const char *multiplexed; /* the least covered counter, or NULL */
	double coverage;
};

/* The time of all CPUs so far. */
struct machine_times {
	uint64_t at_ns;
	uint64_t others_ns; /* used by neither ptop nor its commands */
	uint64_t busy_ns, steal_ns;
};

struct warning {
	const char *kind;
	struct error message; /* it may quote untrusted text */
};

typedef VEC(struct warning) warnings;

/* `account` is NULL unless a command was the target. */
void conditions_add_run(struct conditions *conditions, uint64_t elapsed_ns,
			const struct child_account *account);
void conditions_add_count(struct conditions *conditions, const char *name,
			  const struct count *count);

/* Whether the first thread did so nearly all of the work that its run-queue wait stands for all. */
bool conditions_know_run_delay(const struct conditions *conditions);

struct machine_times machine_times_now(void);

/* Adds at most one warning of each kind, which names the command that it hit hardest. */
void conditions_warn(const struct conditions *commands, size_t count, struct machine_times start,
		     struct machine_times end, warnings *found);

void warnings_print(FILE *out, const warnings *found);
