#include "collect/task/thread_state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "collect/blocking_call.h"
#include "host/proc.h"
#include "util/file.h"
#include "util/text.h"

#define NO_CALL (-1)
#define CALL_ARGUMENTS 6

/* Parts of the names of the kernel functions that /proc/PID/wchan gives. */
static const char *const storage_functions[] = {
	"folio_wait", "wait_on_page", "lock_page",   "folio_lock", "on_buffer",   "lock_buffer",
	"bit_wait",   "io_schedule",  "submit_bio",  "blk_",       "rq_qos_wait", "dirty_pages",
	"jbd2_",      "transaction",  "_commit",     "xlog_",      "_dio_",       "wb_wait",
	"rpc_wait",   "nfs_wait",     "ordered_ext",
};
static const char *const lock_functions[] = { "rwsem", "mutex", "down_read", "down_write" };
static const char *const file_lock_functions[] = { "locks_lock", "setlk" };
static const char *const sleep_functions[] = { "kernel_clone", "vfork", "msleep", "rcu" };

#define NAMED_IN(function, parts) is_named_in(function, parts, ARRAY_LEN(parts))

static bool is_named_in(const char *function, const char *const *parts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strstr(function, parts[i]))
			return true;
	return false;
}

static enum call_class class_of(long number)
{
#if defined(__x86_64__)
	return call_class_on_x86_64(number);
#elif defined(__aarch64__)
	return call_class_on_arm64(number);
#else
	return number == SYS_futex ? CALL_FUTEX : CALL_OTHER;
#endif
}

/* Most sleepers are in one of these, which saves reading a second file. */
static bool is_call_to_sleep(long number)
{
	switch (number) {
#ifdef SYS_poll
	case SYS_poll:
	case SYS_pause:
	case SYS_epoll_wait:
#endif
	case SYS_ppoll:
	case SYS_pselect6:
	case SYS_epoll_pwait:
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_wait4:
	case SYS_waitid:
	case SYS_rt_sigtimedwait:
	case SYS_rt_sigsuspend:
		return true;
	default:
		return false;
	}
}

/* wchan skips the functions of the lock itself, but these calls wait for little else. */
static bool takes_address_space_lock(long number)
{
	return number == SYS_mmap || number == SYS_munmap || number == SYS_mprotect ||
	       number == SYS_mremap || number == SYS_madvise || number == SYS_brk;
}

/* The text is the call's number, its arguments, and the stack pointer. */
static enum wait_kind wait_in_call(long number, char *rest)
{
	uint64_t words[CALL_ARGUMENTS + 1];

	switch (class_of(number)) {
	case CALL_FUTEX:
		for (size_t i = 0; i < ARRAY_LEN(words); i++)
			words[i] = strtoull(rest, &rest, 16);
		return wait_in_futex(&(struct futex_call){ words[0], words[1], words[2],
							   words[CALL_ARGUMENTS] });
	case CALL_ANY_FUTEX:
		return WAIT_ANY_FUTEX;
	case CALL_FILE_LOCK:
		return WAIT_CONTENDED;
	case CALL_SEMAPHORE:
		return WAIT_LOCK;
	case CALL_SYNC:
		return WAIT_IO;
	default:
		return is_call_to_sleep(number) ? WAIT_SLEEP : WAIT_UNKNOWN;
	}
}

static enum wait_kind uninterruptible_wait(const char *function, long number)
{
	if (NAMED_IN(function, storage_functions))
		return WAIT_IO;
	if (NAMED_IN(function, lock_functions) || takes_address_space_lock(number))
		return WAIT_CONTENDED;
	return NAMED_IN(function, sleep_functions) ? WAIT_SLEEP : WAIT_UNKNOWN;
}

enum wait_kind thread_state_read(pid_t pid, pid_t tid, bool *hidden)
{
	char text[256], *rest = text;
	struct proc_stat stat;
	/* This takes the right to trace the thread, which Yama can deny even to its owner. */
	bool sees_call = file_read_text(text, sizeof(text), "/proc/%d/task/%d/syscall", pid, tid);
	long number = sees_call ? strtol(text, &rest, 10) : NO_CALL;

	if (sees_call && rest == text)
		return WAIT_CPU;
	enum wait_kind kind = wait_in_call(number, rest);

	if (kind != WAIT_UNKNOWN)
		return kind;
	if (!proc_read_stat(pid, tid, &stat) || stat.state == 'Z')
		return WAIT_NONE;
	if (stat.state == 'R')
		return WAIT_CPU;
	if (stat.state != 'D' && (stat.state != 'S' || sees_call || stat.kernel_thread))
		return WAIT_SLEEP;
	/* It reads 0 both when it is refused and when the thread has woken meanwhile. */
	if (!file_read_text(text, sizeof(text), "/proc/%d/task/%d/wchan", pid, tid) ||
	    *text == '0') {
		*hidden = !sees_call;
		return sees_call ? WAIT_CPU : WAIT_UNKNOWN;
	}
	*hidden = false;
	if (stat.state == 'D')
		return uninterruptible_wait(text, number);
	if (strstr(text, "futex"))
		return WAIT_ANY_FUTEX;
	if (NAMED_IN(text, file_lock_functions))
		return WAIT_CONTENDED;
	return strstr(text, "semtimedop") ? WAIT_LOCK : WAIT_SLEEP;
}
