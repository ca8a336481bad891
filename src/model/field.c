#include "model/field.h"

#include "util/text.h"

/* clang-format off */
const struct field_info fields[FIELD_COUNT] = {
	/*                    name         title      width text   tasks  CPUs */
	[FIELD_PID]       = { "pid",       "PID",     7,    false, true,  false, "Process id." },
	[FIELD_TID]       = { "tid",       "TID",     7,    false, true,  false, "Thread id." },
	[FIELD_PPID]      = { "ppid",      "PPID",    7,    false, true,  false, "The parent's process id." },
	[FIELD_USER]      = { "user",      "USER",    8,    true,  true,  false, "The effective user." },
	[FIELD_STATE]     = { "state",     "S",       2,    true,  true,  false, "R running, S sleeping, D waiting for I/O, T stopped, Z ended." },
	[FIELD_THREADS]   = { "threads",   "THR",     4,    false, true,  false, "Threads in the process." },
	[FIELD_PROCESSES] = { "processes", "PROCS",   5,    false, true,  false, "The processes that the row stands for, without their descendants." },
	[FIELD_RSS]       = { "rss",       "RSS",     5,    false, true,  false, "Resident memory." },
	[FIELD_CPU_ID]    = { "cpu_id",    "CPU",     4,    false, true,  true,  "The CPU's number; for a task, where it last ran." },
	[FIELD_CORE_TYPE] = { "core_type", "CORE",    10,   true,  false, true,  "The kind of core, on a hybrid CPU." },
	[FIELD_CGROUP]    = { "cgroup",    "CGROUP",  24,   true,  true,  false, "The control group." },
	[FIELD_COVERAGE]  = { "coverage",  "COUNTED", 7,    false, true,  true,  "The share of the row's time that its least covered counter counted." },
	[FIELD_COMMAND]   = { "command",   "COMMAND", 15,   true,  true,  false, "The kernel's short name for the task." },
	[FIELD_CMDLINE]   = { "cmdline",   "COMMAND LINE", 30, true, true, false, "The program and its arguments." },
	[FIELD_BUDGET]    = { "budget",    "ACTIVITY", 20,   true,  true,  true,  "Where the time of the row's threads went. It sorts by the time that they ran or were held up." },
	[FIELD_NICE]      = { "nice",      "NI",      3,    false, true,  false, "The nice value, from -20 to 19. A task with a higher one gets less of a busy CPU." },
	[FIELD_TOTAL_TIME] = { "total_time", "TIME+", 7,    false, true,  false, "The CPU time that the task has used since it began, in minutes and seconds." },
	[FIELD_MEMORY_SHARE] = { "memory_share", "MEM%", 5, false, true, false, "Resident memory, in percent of the machine's." },
	[FIELD_SOCKET_ID] = { "socket_id", "SOCKET",  6,    false, false, true,  "The socket's number; for a CPU, the socket that it is in." },
};
/* clang-format on */

const struct input_info inputs[INPUT_COUNT] = {
	[INPUT_INTERVAL] = { "interval", 1e-9 },
	[INPUT_CPU_TIME] = { "cpu_time", 1e-9 },
	[INPUT_BYTES_READ] = { "bytes_read", 1 },
	[INPUT_BYTES_WRITTEN] = { "bytes_written", 1 },
	[INPUT_STEAL_TIME] = { "steal_time", 1e-9 },
	[INPUT_QUOTA_TIME] = { "quota_time", 1e-9 },
	[INPUT_LIMITED_TIME] = { "limited_time", 1e-9 },
	[INPUT_CPU_STALL_TIME] = { "cpu_stall_time", 1e-9 },
	[INPUT_IO_STALL_TIME] = { "io_stall_time", 1e-9 },
	[INPUT_MEMORY_STALL_TIME] = { "memory_stall_time", 1e-9 },
	[INPUT_RUN_DELAY] = { "run_delay", 1e-9 },
	[INPUT_VOLUNTARY_SWITCHES] = { "voluntary_switches", 1 },
	[INPUT_FORCED_SWITCHES] = { "forced_switches", 1 },
	[INPUT_IO_TIME] = { "io_time", 1e-9 },
	[INPUT_LOCK_TIME] = { "lock_time", 1e-9 },
	[INPUT_SLEEP_TIME] = { "sleep_time", 1e-9 },
	[INPUT_THROTTLED_TIME] = { "throttled_time", 1e-9 },
	[INPUT_CONTENDED_TIME] = { "contended_time", 1e-9 },
};

int field_find(const char *name)
{
	for (int i = 0; i < FIELD_COUNT; i++)
		if (text_iequal(name, fields[i].name))
			return i;
	return -1;
}

int input_find(const char *name)
{
	for (int i = 0; i < INPUT_COUNT; i++)
		if (inputs[i].name && text_iequal(name, inputs[i].name))
			return i;
	return -1;
}
