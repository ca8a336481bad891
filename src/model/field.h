/* The columns that describe a row, and the inputs that a formula can have without a counter. */
#pragma once

#include <stdbool.h>

enum field {
	FIELD_PID,
	FIELD_TID,
	FIELD_PPID,
	FIELD_USER,
	FIELD_STATE,
	FIELD_THREADS,
	FIELD_PROCESSES,
	FIELD_RSS,
	FIELD_CPU_ID,
	FIELD_CORE_TYPE,
	FIELD_CGROUP,
	FIELD_COVERAGE,
	FIELD_COMMAND,
	FIELD_CMDLINE,
	FIELD_BUDGET,
	/* A configuration may be older than the rest, so its own names hide theirs. */
	FIELD_NICE,
	FIELD_TOTAL_TIME,
	FIELD_MEMORY_SHARE,
	FIELD_SOCKET_ID,
	FIELD_COUNT,
};

#define FIELD_BIT(field) (1U << (field))

struct field_info {
	const char *name;
	const char *title;
	int width;
	bool is_text;
	bool for_tasks;
	bool for_cpus;
	const char *help;
};

extern const struct field_info fields[FIELD_COUNT];

/* -1 if there is none. */
int field_find(const char *name);

enum input {
	/* The kernel keeps these for a whole process. */
	INPUT_INTERVAL,
	INPUT_CPU_TIME,
	INPUT_USER_TIME,
	INPUT_SYSTEM_TIME,
	INPUT_BYTES_READ,
	INPUT_BYTES_WRITTEN,
	/* Only a CPU has this. */
	INPUT_STEAL_TIME,
	/* Only a cgroup has these, and they are never summed. */
	INPUT_QUOTA_TIME,
	INPUT_LIMITED_TIME,
	INPUT_CPU_STALL_TIME,
	INPUT_IO_STALL_TIME,
	INPUT_MEMORY_STALL_TIME,
	/* These are summed from threads. */
	INPUT_RUN_DELAY,
	INPUT_VOLUNTARY_SWITCHES,
	INPUT_FORCED_SWITCHES,
	INPUT_MIGRATIONS,
	INPUT_IO_TIME,
	INPUT_LOCK_TIME,
	INPUT_SLEEP_TIME,
	INPUT_THROTTLED_TIME, /* a part of the run delay */
	INPUT_CONTENDED_TIME, /* a part of the lock time */
	INPUT_COUNT,
};

#define FIRST_SUMMED_INPUT INPUT_RUN_DELAY
#define INPUT_BIT(input) (1U << (input))
#define TIME_INPUTS (INPUT_BIT(INPUT_USER_TIME) | INPUT_BIT(INPUT_SYSTEM_TIME))
#define BYTE_INPUTS (INPUT_BIT(INPUT_BYTES_READ) | INPUT_BIT(INPUT_BYTES_WRITTEN))
#define CGROUP_INPUTS (INPUT_BIT(INPUT_MEMORY_STALL_TIME + 1) - INPUT_BIT(INPUT_QUOTA_TIME))
#define SWITCH_INPUTS (INPUT_BIT(INPUT_VOLUNTARY_SWITCHES) | INPUT_BIT(INPUT_FORCED_SWITCHES))
/* An engine follows all of these if the plan uses one, and otherwise none. */
#define BUDGET_INPUTS (INPUT_BIT(INPUT_COUNT) - INPUT_BIT(INPUT_IO_TIME))
#define WAIT_INPUTS (BUDGET_INPUTS | INPUT_BIT(INPUT_RUN_DELAY))
/* Those that depend on what a blocked thread waits for. */
#define BLOCKED_INPUTS (BUDGET_INPUTS & ~INPUT_BIT(INPUT_THROTTLED_TIME))

struct input_info {
	const char *name; /* NULL if it only replaces an event that cannot be counted */
	double scale;     /* from the count to what a formula sees */
};

extern const struct input_info inputs[INPUT_COUNT];

int input_find(const char *name);
