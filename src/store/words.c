/* The vocabularies that codec.h declares. */
#include "model/model.h"
#include "store/codec.h"

static const char *const input_names[] = {
	[INPUT_INTERVAL] = "interval",
	[INPUT_CPU_TIME] = "cpu_time",
	[INPUT_USER_TIME] = "user_time",
	[INPUT_SYSTEM_TIME] = "system_time",
	[INPUT_BYTES_READ] = "bytes_read",
	[INPUT_BYTES_WRITTEN] = "bytes_written",
	[INPUT_STEAL_TIME] = "steal_time",
	[INPUT_QUOTA_TIME] = "quota_time",
	[INPUT_LIMITED_TIME] = "limited_time",
	[INPUT_CPU_STALL_TIME] = "cpu_stall_time",
	[INPUT_IO_STALL_TIME] = "io_stall_time",
	[INPUT_MEMORY_STALL_TIME] = "memory_stall_time",
	[INPUT_RUN_DELAY] = "run_delay",
	[INPUT_VOLUNTARY_SWITCHES] = "voluntary_switches",
	[INPUT_FORCED_SWITCHES] = "forced_switches",
	[INPUT_MIGRATIONS] = "migrations",
	[INPUT_IO_TIME] = "io_time",
	[INPUT_LOCK_TIME] = "lock_time",
	[INPUT_SLEEP_TIME] = "sleep_time",
	[INPUT_THROTTLED_TIME] = "throttled_time",
	[INPUT_CONTENDED_TIME] = "contended_time",
};
static const char *const scopes[] = { [SCOPE_TASK] = "task", [SCOPE_CPU] = "cpu" };
static const char *const modes[] = {
	[MODE_ALL] = "all",
	[MODE_USER] = "user",
	[MODE_KERNEL] = "kernel",
};
static const char *const classes[] = {
	[EVENT_SOFTWARE] = "software",
	[EVENT_CORE] = "core",
	[EVENT_OTHER] = "other",
	[EVENT_TOOL] = "tool",
};
static const char *const tools[] = {
	[TOOL_DURATION_TIME] = "duration_time",
	[TOOL_USER_TIME] = "user_time",
	[TOOL_SYSTEM_TIME] = "system_time",
};
static const char *const comparisons[] = {
	[COMPARE_NEVER] = "never", [COMPARE_BELOW] = "<",     [COMPARE_AT_MOST] = "<=",
	[COMPARE_ABOVE] = ">",     [COMPARE_AT_LEAST] = ">=",
};
static const char *const totals[] = {
	[TOTALS_NONE] = "none",
	[TOTALS_BY_NAME] = "name",
	[TOTALS_BY_SUBTREE] = "subtree",
	[TOTALS_BY_PROCESS] = "process",
};

_Static_assert(ARRAY_LEN(input_names) == INPUT_COUNT, "a new input needs a word");
_Static_assert(ARRAY_LEN(scopes) == SCOPE_COUNT, "a new scope needs a word");

#define WORDS(list) .words = (list), .count = ARRAY_LEN(list)

const struct vocabulary input_words = { WORDS(input_names), .usual = INPUT_COUNT,
					.unknown = INPUT_COUNT };
const struct vocabulary scope_words = { WORDS(scopes), .usual = SCOPE_TASK,
					.unknown = SCOPE_COUNT };
const struct vocabulary status_words = { WORDS(status_names), .usual = PTOP_EXACT,
					 .unknown = PTOP_UNMONITORED };
const struct vocabulary mode_words = { WORDS(modes), .usual = MODE_ALL, .unknown = MODE_ALL };
const struct vocabulary class_words = { WORDS(classes), .usual = EVENT_SOFTWARE,
					.unknown = EVENT_OTHER };
const struct vocabulary tool_words = { WORDS(tools), .usual = TOOL_DURATION_TIME,
				       .unknown = TOOL_DURATION_TIME };
const struct vocabulary comparison_words = { WORDS(comparisons), .usual = COMPARE_NEVER,
					     .unknown = COMPARE_NEVER };
const struct vocabulary totals_words = { WORDS(totals), .usual = TOTALS_NONE,
					 .unknown = TOTALS_NONE };
