/* Processes and threads, from /proc. A `tid` of 0 means the process as a whole. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/vec.h"

#define PROC_NAME_SIZE 64
#define PROC_TEXT_SIZE 4096

struct proc_stat {
	char name[PROC_NAME_SIZE];
	char state;
	bool kernel_thread, exiting;
	pid_t ppid;
	int cpu;
	unsigned threads;
	uint64_t user_ns, system_ns;
	uint64_t start_ns;    /* since boot */
	uint64_t rss_bytes;   /* rough: see proc_read_resident */
	uint64_t memory_mark; /* changes when it faults, maps or unmaps */
	uint64_t exec_mark;   /* changes at an exec, if addresses are random and may be seen */
};

struct proc_entry {
	pid_t id;
	ino_t inode; /* changes when the id is reused, and now and then when it is not */
};

typedef VEC(struct proc_entry) proc_entries;

/* The threads of a process, or with 0 every process. */
bool proc_list(pid_t pid, proc_entries *entries);

bool proc_parse_stat(const char *text, struct proc_stat *stat);
bool proc_read_stat(pid_t pid, pid_t tid, struct proc_stat *stat);

/* Reads the RSS as ps does. The figure in stat omits the kernel's per-CPU batches. */
bool proc_read_resident(pid_t pid, uint64_t *bytes);

/* The kernel advances both CPU times at context switches and timer ticks, not continuously. */
bool proc_cpu_clock(pid_t pid, uint64_t *cpu_ns);
bool proc_read_schedstat(pid_t pid, pid_t tid, uint64_t *cpu_ns, uint64_t *run_delay_ns);

/* One task's files, kept open because opening costs more than reading. NULL keeps none. */
struct proc_files {
	int schedstat, status;
	int stat, statm, cmdline, directory; /* its process's */
};

struct proc_files *proc_files_new(void);
void proc_files_free(struct proc_files *files);
bool proc_has_schedstat(void);

bool proc_read_process_stat(struct proc_files *files, pid_t pid, struct proc_stat *stat);
bool proc_read_process_resident(struct proc_files *files, pid_t pid, uint64_t *bytes);
bool proc_read_process_cmdline(struct proc_files *files, pid_t pid, char text[PROC_TEXT_SIZE]);
bool proc_read_process_owner(struct proc_files *files, pid_t pid, uid_t *uid);

/* These also give how often it has been given a CPU, and the letter of its state. */
bool proc_read_turns(struct proc_files *files, pid_t pid, pid_t tid, uint64_t *cpu_ns,
		     uint64_t *run_delay_ns, uint64_t *turns);
bool proc_read_status(struct proc_files *files, pid_t pid, pid_t tid, uint64_t *voluntary,
		      uint64_t *forced, char *state);

bool proc_read_switches(pid_t pid, pid_t tid, uint64_t *voluntary, uint64_t *forced);
bool proc_read_migrations(pid_t pid, pid_t tid, uint64_t *migrations);
/* 0 or an errno. The bytes are those that reached storage, or are bound to. */
int proc_read_storage_bytes(pid_t pid, pid_t tid, uint64_t *read, uint64_t *written);
bool proc_read_owner(pid_t pid, uid_t *uid);
bool proc_read_cmdline(pid_t pid, char text[PROC_TEXT_SIZE]);
bool proc_read_cgroup(pid_t pid, char text[PROC_TEXT_SIZE]);

/* The process that a thread belongs to, or 0. */
pid_t proc_process_of(pid_t tid);
bool proc_descends_from(pid_t pid, pid_t ancestor);

/* Whether /proc numbers tasks as this process's system calls do. */
bool proc_matches_namespace(void);
bool proc_in_initial_namespace(void);
size_t proc_open_descriptors(void);

/* 0 or an errno. ESRCH if the id now belongs to a process that started at another time. */
int proc_signal(pid_t pid, uint64_t start_ns, int signal);

uint64_t proc_ticks_to_ns(uint64_t ticks);
