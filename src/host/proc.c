#include "host/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

#define EXITING_FLAG 0x4
#define KERNEL_THREAD_FLAG 0x00200000
#define MAX_DEPTH 4096 /* reused pids can make a circle of parents */
#define INITIAL_PID_NAMESPACE 0xeffffffc

/* Field numbers of proc_pid_stat(5). */
enum {
	STAT_PPID = 4,
	STAT_FLAGS = 9,
	STAT_MINOR_FAULTS = 10,
	STAT_MAJOR_FAULTS = 12,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME = 15,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_VIRTUAL_SIZE = 23,
	STAT_RSS = 24,
	STAT_STACK = 28,
	STAT_CPU = 39,
};

#define TASK_PATH_SIZE 64

static const char *task_path(char path[TASK_PATH_SIZE], pid_t pid, pid_t tid, const char *name)
{
	if (tid)
		snprintf(path, TASK_PATH_SIZE, "/proc/%d/task/%d/%s", pid, tid, name);
	else
		snprintf(path, TASK_PATH_SIZE, "/proc/%d/%s", pid, name);
	return path;
}

static ssize_t read_task_file(pid_t pid, pid_t tid, const char *name, char *text, size_t size)
{
	char path[TASK_PATH_SIZE];

	return file_read_at(AT_FDCWD, task_path(path, pid, tid, name), text, size);
}

/* `kept` may be NULL. A kept file fails once its task has gone, though the id may be in use again.
 */
static ssize_t read_kept_file(int *kept, pid_t pid, pid_t tid, const char *name, char *text,
			      size_t size)
{
	char path[TASK_PATH_SIZE];

	if (kept && *kept < 0)
		*kept = open(task_path(path, pid, tid, name), O_RDONLY | O_CLOEXEC);
	ssize_t length = kept && *kept >= 0 ? pread(*kept, text, size - 1, 0) : -1;

	if (length <= 0)
		return read_task_file(pid, tid, name, text, size);
	text[length] = '\0';
	return length;
}

struct proc_files *proc_files_new(void)
{
	struct proc_files *files = xcalloc(1, sizeof(*files));

	*files = (struct proc_files){ -1, -1, -1, -1, -1, -1 };
	return files;
}

void proc_files_free(struct proc_files *files)
{
	const int fds[] = { files->schedstat, files->status,  files->stat,
			    files->statm,     files->cmdline, files->directory };

	for (size_t i = 0; i < ARRAY_LEN(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(files);
}

static bool list_numbered(const char *path, proc_entries *entries)
{
	DIR *directory = opendir(path);

	entries->len = 0;
	if (!directory)
		return false;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (is_digit(entry->d_name[0]))
			*vec_push(entries) =
				(struct proc_entry){ (pid_t)strtol(entry->d_name, NULL, 10),
						     entry->d_ino };
	closedir(directory);
	return true;
}

bool proc_list(pid_t pid, proc_entries *entries)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return list_numbered(pid ? path : "/proc", entries);
}

uint64_t proc_ticks_to_ns(uint64_t ticks)
{
	return ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool proc_parse_stat(const char *text, struct proc_stat *stat)
{
	/* The name may hold anything, brackets and newlines too. */
	const char *open = strchr(text, '(');
	const char *close = strrchr(text, ')');
	uint64_t fields[STAT_CPU + 1] = { 0 };

	if (!open || !close || close < open || close[1] != ' ' || !close[2])
		return false;
	const char *at = close + 3;

	for (int field = STAT_PPID; field <= STAT_CPU; field++) {
		if (*at++ != ' ')
			return false;
		for (at += *at == '-'; is_digit(*at); at++)
			fields[field] = fields[field] * 10 + (uint64_t)(*at - '0');
	}
	*stat = (struct proc_stat){
		.state = close[2],
		.kernel_thread = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG,
		.exiting = fields[STAT_FLAGS] & EXITING_FLAG,
		.ppid = (pid_t)fields[STAT_PPID],
		.cpu = (int)fields[STAT_CPU],
		.threads = (unsigned)fields[STAT_THREADS],
		.user_ns = proc_ticks_to_ns(fields[STAT_USER_TIME]),
		.system_ns = proc_ticks_to_ns(fields[STAT_SYSTEM_TIME]),
		.start_ns = proc_ticks_to_ns(fields[STAT_START_TIME]),
		.rss_bytes = fields[STAT_RSS] * (uint64_t)getpagesize(),
		.memory_mark = fields[STAT_MINOR_FAULTS] + fields[STAT_MAJOR_FAULTS] +
			       ((fields[STAT_VIRTUAL_SIZE] + fields[STAT_RSS]) << 24),
		.exec_mark = fields[STAT_STACK],
	};
	size_t name_size = (size_t)(close - open);

	text_copy(stat->name, name_size < PROC_NAME_SIZE ? name_size : PROC_NAME_SIZE, open + 1);
	return true;
}

static bool read_stat(int *kept, pid_t pid, pid_t tid, struct proc_stat *stat)
{
	char text[2048];

	/* A task that is being reaped reads as dead, with no threads and no parent. */
	return read_kept_file(kept, pid, tid, "stat", text, sizeof(text)) > 0 &&
	       proc_parse_stat(text, stat) && stat->state != 'X' && stat->threads;
}

bool proc_read_stat(pid_t pid, pid_t tid, struct proc_stat *stat)
{
	return read_stat(NULL, pid, tid, stat);
}

bool proc_read_process_stat(struct proc_files *files, pid_t pid, struct proc_stat *stat)
{
	return read_stat(files ? &files->stat : NULL, pid, 0, stat);
}

bool proc_read_process_resident(struct proc_files *files, pid_t pid, uint64_t *bytes)
{
	char text[160];
	ssize_t length =
		read_kept_file(files ? &files->statm : NULL, pid, 0, "statm", text, sizeof(text));
	const char *second_field = length > 0 ? strchr(text, ' ') : NULL;

	if (second_field)
		*bytes = (uint64_t)strtoull(second_field, NULL, 10) * (unsigned)getpagesize();
	return second_field;
}

bool proc_read_resident(pid_t pid, uint64_t *bytes)
{
	return proc_read_process_resident(NULL, pid, bytes);
}

bool proc_cpu_clock(pid_t pid, uint64_t *cpu_ns)
{
	/* This is clock_getcpuclockid's result, without its system call to check the pid. */
	clockid_t clock = (clockid_t)(~(unsigned)pid << 3 | 2);
	struct timespec time;

	if (clock_gettime(clock, &time))
		return false;
	*cpu_ns = timespec_to_ns(time);
	return true;
}

bool proc_read_turns(struct proc_files *files, pid_t pid, pid_t tid, uint64_t *cpu_ns,
		     uint64_t *run_delay_ns, uint64_t *turns)
{
	char text[96];
	char *end;

	if (read_kept_file(files ? &files->schedstat : NULL, pid, tid, "schedstat", text,
			   sizeof(text)) <= 0)
		return false;
	*cpu_ns = strtoull(text, &end, 10);
	*run_delay_ns = strtoull(end, &end, 10);
	*turns = strtoull(end, NULL, 10);
	return true;
}

bool proc_read_schedstat(pid_t pid, pid_t tid, uint64_t *cpu_ns, uint64_t *run_delay_ns)
{
	uint64_t turns;

	return proc_read_turns(NULL, pid, tid, cpu_ns, run_delay_ns, &turns);
}

bool proc_has_schedstat(void)
{
	char text[96];

	return file_read_text(text, sizeof(text), "/proc/self/schedstat") &&
	       strcmp(text, "0 0 0") != 0;
}

static bool find_number(const char *text, const char *key, uint64_t *number)
{
	const char *value = find_key(text, key);

	if (value)
		*number = strtoull(value, NULL, 10);
	return value;
}

bool proc_read_status(struct proc_files *files, pid_t pid, pid_t tid, uint64_t *voluntary,
		      uint64_t *forced, char *state)
{
	char text[32768]; /* the lines come last, after lists of groups and CPUs */
	const char *letter = read_kept_file(files ? &files->status : NULL, pid, tid, "status", text,
					    sizeof(text)) > 0
				     ? find_key(text, "State")
				     : NULL;

	if (letter)
		*state = *letter;
	return letter && find_number(text, "voluntary_ctxt_switches", voluntary) &&
	       find_number(text, "nonvoluntary_ctxt_switches", forced);
}

bool proc_read_switches(pid_t pid, pid_t tid, uint64_t *voluntary, uint64_t *forced)
{
	char state;

	return proc_read_status(NULL, pid, tid, voluntary, forced, &state);
}

bool proc_read_migrations(pid_t pid, pid_t tid, uint64_t *migrations)
{
	char text[PROC_TEXT_SIZE];

	return read_task_file(pid, tid, "sched", text, sizeof(text)) > 0 &&
	       find_number(text, "se.nr_migrations", migrations);
}

int proc_read_storage_bytes(pid_t pid, pid_t tid, uint64_t *read, uint64_t *written)
{
	char text[512];
	ssize_t length = read_task_file(pid, tid, "io", text, sizeof(text));

	if (length < 0)
		return (int)-length;
	return find_number(text, "read_bytes", read) && find_number(text, "write_bytes", written)
		       ? 0
		       : ENODATA;
}

bool proc_read_owner(pid_t pid, uid_t *uid)
{
	char path[32];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d", pid);
	if (stat(path, &status))
		return false;
	*uid = status.st_uid;
	return true;
}

/* Once the process has gone, its kept directory is root's. */
bool proc_read_process_owner(struct proc_files *files, pid_t pid, uid_t *uid)
{
	char path[TASK_PATH_SIZE];
	struct stat status;

	if (files && files->directory < 0)
		files->directory = open(task_path(path, pid, 0, ""), O_PATH | O_CLOEXEC);
	if (!files || files->directory < 0 || fstat(files->directory, &status))
		return proc_read_owner(pid, uid);
	*uid = status.st_uid;
	return true;
}

bool proc_read_process_cmdline(struct proc_files *files, pid_t pid, char text[PROC_TEXT_SIZE])
{
	ssize_t length = read_kept_file(files ? &files->cmdline : NULL, pid, 0, "cmdline", text,
					PROC_TEXT_SIZE);

	while (length > 0 && !text[length - 1])
		length--;
	for (ssize_t i = 0; i < length; i++)
		if (!text[i])
			text[i] = ' ';
	return length >= 0;
}

bool proc_read_cmdline(pid_t pid, char text[PROC_TEXT_SIZE])
{
	return proc_read_process_cmdline(NULL, pid, text);
}

bool proc_read_cgroup(pid_t pid, char text[PROC_TEXT_SIZE])
{
	/* As in cgroup_tree.h; failing those, the hierarchy that systemd keeps. */
	static const char *const hierarchies[] = { "perf_event:/", "\n0::/", "cpuacct:/",
						   "cpuacct,cpu:/", "name=systemd:/" };
	char lines[PROC_TEXT_SIZE] = "\n";

	read_task_file(pid, 0, "cgroup", lines + 1, sizeof(lines) - 1);
	for (size_t i = 0; i < ARRAY_LEN(hierarchies); i++) {
		const char *line = strstr(lines, hierarchies[i]);

		if (line) {
			const char *path = line + strlen(hierarchies[i]) - 1;

			text_copy(text, strcspn(path, "\n") + 1, path);
			return true;
		}
	}
	return false;
}

pid_t proc_process_of(pid_t tid)
{
	char text[PROC_TEXT_SIZE];
	uint64_t pid = 0;

	read_task_file(tid, 0, "status", text, sizeof(text));
	find_number(text, "Tgid", &pid);
	return (pid_t)pid;
}

bool proc_descends_from(pid_t pid, pid_t ancestor)
{
	struct proc_stat stat;

	for (int depth = 0; depth < MAX_DEPTH && pid > 1 && proc_read_stat(pid, 0, &stat);
	     depth++) {
		if (stat.ppid == ancestor)
			return true;
		pid = stat.ppid;
	}
	return false;
}

bool proc_matches_namespace(void)
{
	char link[16] = "";

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid();
}

bool proc_in_initial_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino == INITIAL_PID_NAMESPACE;
}

size_t proc_open_descriptors(void)
{
	proc_entries entries = { 0 };

	list_numbered("/proc/self/fd", &entries);
	size_t count = entries.len;

	vec_free(&entries);
	return count;
}

int proc_signal(pid_t pid, uint64_t start_ns, int signal)
{
	/*
	 * The pidfd is opened first, so the id cannot be reused between the check and the signal.
	 */
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);
	struct proc_stat stat;
	int error = 0;

	if (!proc_read_stat(pid, 0, &stat) || stat.start_ns != start_ns)
		error = ESRCH;
	else if (fd < 0 ? kill(pid, signal) : syscall(SYS_pidfd_send_signal, fd, signal, NULL, 0))
		error = errno;
	if (fd >= 0)
		close(fd);
	return error;
}
