/* The probes pin themselves to one CPU. The monitor follows a task wherever it runs. */
#pragma once

#include "doctor/examination.h"

/*
 * Counts a child as the monitor would, and fails the events that passed their probes and give no
 * number there. `wait` is the worker's.
 */
void examine_monitor_path(struct examination *examination, bool (*wait)(int fd, uint64_t deadline));
