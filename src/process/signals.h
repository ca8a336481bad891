/* Signals become flags that the main loop takes between waits. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct signals {
	int ending;     /* the signal that asks ptop to end, or 0 */
	bool from_kill; /* sent to ptop alone, not by the terminal to its whole group */
	bool resized, suspend, child;
};

/* After a signal that was sent to end ptop, output that the terminal does not take is dropped. */
void signals_catch(void);

/* Names one more descriptor that may be the terminal, besides standard output and error. */
void signals_note_output(int fd);

/*
 * Also catches Ctrl-Z and resizes. Signal handlers call `rescue` before a fatal signal ends the
 * process, and `restore_modes`, which must not write, before they give up on a stalled terminal.
 */
void signals_catch_for_screen(void (*rescue)(void), void (*restore_modes)(void));

/* Sleeps until a descriptor is ready, a signal comes, or the monotonic clock reaches `deadline`. */
struct signals signals_wait(struct pollfd *fds, size_t count, uint64_t deadline);

/* The latest signal that asked ptop to end, even if a wait has taken it; or 0. */
int signals_ending_seen(void);

/* Stops the process as Ctrl-Z would have, and returns when it is continued. */
void signals_suspend(void);

/* Starts a thread that takes no signals, detached if `joinable` is NULL. Returns 0 or an errno. */
int start_thread(pthread_t *joinable, void *(*run)(void *), void *argument);
