/* Tells what a thread waits for from the system call in which it is blocked. BPF uses this too. */
#pragma once

#include <linux/futex.h>
#include <linux/types.h>

#include "model/wait_kind.h"

enum call_class {
	CALL_OTHER,
	CALL_FUTEX,
	CALL_ANY_FUTEX, /* its arguments are not those of futex(2) on this architecture */
	CALL_FILE_LOCK, /* it blocks only while another process holds the lock */
	CALL_SEMAPHORE, /* idle workers wait on these too */
	CALL_SYNC,      /* whatever it waits for is storage */
	CALL_FILE,      /* it waits for storage if the wait cannot be interrupted, and is no lock */
};

/* The numbers are spelt out because the BPF program is compiled once for both architectures. */
static inline enum call_class call_class_on_x86_64(long number)
{
	switch (number) {
	case 202:
		return CALL_FUTEX;
	case 240: /* futex, in a 32-bit program */
	case 422: /* futex_time64 */
	case 449: /* futex_waitv */
	case 455: /* futex_wait */
		return CALL_ANY_FUTEX;
	case 72: /* fcntl */
	case 73: /* flock */
		return CALL_FILE_LOCK;
	case 65:  /* semop */
	case 220: /* semtimedop */
		return CALL_SEMAPHORE;
	case 26:  /* msync */
	case 74:  /* fsync */
	case 75:  /* fdatasync */
	case 162: /* sync */
	case 277: /* sync_file_range */
	case 306: /* syncfs */
		return CALL_SYNC;
	case 0 ... 6:     /* read, write, open, close and the stats */
	case 17 ... 20:   /* pread64 to writev */
	case 76 ... 78:   /* the truncates, getdents */
	case 82 ... 88:   /* rename to symlink */
	case 217:         /* getdents64 */
	case 257 ... 266: /* openat to symlinkat */
	case 285:         /* fallocate */
	case 295 ... 296: /* preadv, pwritev */
	case 326 ... 328: /* copy_file_range, preadv2, pwritev2 */
	case 332:         /* statx */
		return CALL_FILE;
	default:
		return CALL_OTHER;
	}
}

static inline enum call_class call_class_on_arm64(long number)
{
	switch (number) {
	case 98:
		return CALL_FUTEX;
	case 240: /* futex, in a 32-bit program */
	case 422: /* futex_time64 */
	case 449: /* futex_waitv */
	case 455: /* futex_wait */
		return CALL_ANY_FUTEX;
	case 25: /* fcntl */
	case 32: /* flock */
		return CALL_FILE_LOCK;
	case 192: /* semtimedop */
	case 193: /* semop */
		return CALL_SEMAPHORE;
	case 81 ... 84: /* sync, fsync, fdatasync, sync_file_range */
	case 227:       /* msync */
	case 267:       /* syncfs */
		return CALL_SYNC;
	case 33 ... 38:   /* mknodat to renameat */
	case 45 ... 47:   /* the truncates, fallocate */
	case 56 ... 57:   /* openat, close */
	case 61:          /* getdents64 */
	case 63 ... 70:   /* read to pwritev */
	case 79 ... 80:   /* the stats */
	case 285 ... 287: /* copy_file_range, preadv2, pwritev2 */
	case 291:         /* statx */
		return CALL_FILE;
	default:
		return CALL_OTHER;
	}
}

struct futex_call {
	__u64 address, operation, value, stack_pointer;
};

#define MUTEX_HAS_WAITERS 2
#define OWN_FRAMES_BYTES 256

/*
 * A mutex is told from a condition variable by the value that the thread waits on. The mutexes of
 * glibc hold 2 when they have waiters, and robust ones and musl's set the top bit. glibc's
 * condition variables, semaphores and joins take another operation with a clock, musl's condition
 * variables wait on the thread's own stack, and Go's idle threads wait on 0.
 */
static inline enum wait_kind wait_in_futex(const struct futex_call *call)
{
	__u32 operation = (__u32)call->operation & ~(__u32)FUTEX_PRIVATE_FLAG;
	__u32 value = (__u32)call->value;

	if ((operation & ~(__u32)FUTEX_CLOCK_REALTIME) == FUTEX_LOCK_PI)
		return WAIT_CONTENDED;
	if (operation != FUTEX_WAIT || call->address - call->stack_pointer < OWN_FRAMES_BYTES)
		return WAIT_LOCK;
	return value == MUTEX_HAS_WAITERS ||
			       (value > FUTEX_WAITERS && value < (FUTEX_WAITERS | FUTEX_OWNER_DIED))
		       ? WAIT_CONTENDED
		       : WAIT_LOCK;
}
