/* What a thread waits for while it is off the CPU. The BPF program includes this too. */
#pragma once

enum wait_kind {
	WAIT_NONE, /* it is running */
	/* A thread in one of these waits is held up, and has a sample in every tick. */
	WAIT_CPU,
	WAIT_IO,
	WAIT_CONTENDED, /* a mutex, a file's lock or a kernel lock that another thread holds */
	/* A thread in one of these is at rest, and needs no sample until it wakes. */
	WAIT_LOCK, /* any other futex or semaphore, such as an idle pool's condition variable */
	WAIT_ANY_FUTEX, /* there is no telling which of the two above */
	WAIT_SLEEP,
	WAIT_UNKNOWN,
	WAIT_KINDS
};

#define FIRST_RESTING_KIND WAIT_LOCK
#define RESTING_KINDS (WAIT_KINDS - FIRST_RESTING_KIND)
