/* Asks /proc what a thread is doing at this moment. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "model/wait_kind.h"

/*
 * WAIT_CPU stands for running too, and WAIT_NONE for a thread that has ended. `hidden` is set if
 * this user may not see where the thread sleeps.
 */
enum wait_kind thread_state_read(pid_t pid, pid_t tid, bool *hidden);
