/* Counts this machine for the monitor: it chooses an engine, and keeps the counters healthy. */
#pragma once

#include "collect/engine.h"

enum engine_kind {
	ENGINE_AUTO,
	ENGINE_TASK,
	ENGINE_SWITCH,
};

struct engine_choice {
	enum engine_kind engine;
	bool switch_can_run;
	char reason[320];
	char brief[24];
};

struct collector;

/* Starts counting. The targets, the wants and the plan must outlive their use by it. */
struct collector *collector_new(enum engine_kind wanted, const struct targets *targets,
				const struct collector_wants *wants, const struct plan *plan,
				struct error *error);
void collector_free(struct collector *collector);

/* Counts by another plan from now on. The old plan is not used again. */
void collector_set_plan(struct collector *collector, const struct plan *plan);

/* These four do what the engine's operations of the same names do, on a tick that they reset. */
void collector_tick(struct collector *collector, struct tick *tick);
void collector_describe(struct collector *collector, struct tick *tick);
uint64_t collector_service(struct collector *collector);
bool collector_finished(const struct collector *collector);

/* Frees the core's counters for a probe on the calling thread, or takes them back. */
void collector_pause(struct collector *collector, bool paused);

const struct engine_choice *collector_engine(const struct collector *collector);

/* The engine that `auto` would take for all tasks. */
struct engine_choice collector_try_engines(const struct plan *plan);

/* Whether some column has a hardware event, and all of its counters count. Needs the PMU free. */
bool plan_has_working_hardware(const struct plan *plan, enum scope scope);
