/*
 * The inherit engine, for `ptop stat`. Like perf, it opens counters that a thread's children
 * inherit, or counters on whole CPUs. It probes a counter only if its count looks wrong.
 *
 * Its ticks describe no tasks. A sample's id is the index of the row that it is summed into.
 */
#pragma once

#include "collect/engine.h"
#include "collect/inherit/target.h"

/* Opens the counters, stopped. `command` is the pid of the command before its exec, or 0. */
struct engine *inherit_engine_new(struct inherit_setup *setup, pid_t command, struct error *error);

/* Stops counting, until the engine is started again. */
void inherit_engine_stop(struct engine *engine);

/* Adds samples for the whole run up to the last tick, so that they are scaled once, as in perf. */
void inherit_engine_totals(struct engine *engine, struct tick *tick);

const struct row_name *inherit_engine_row(const struct engine *engine, size_t index);

/* The only target, when a command is what is counted. */
struct counted_target *inherit_engine_command(struct engine *engine);

/* Whether the kernel stopped some target's counters, as it does for a set-user-id program. */
bool inherit_engine_lost_counters(const struct engine *engine);
