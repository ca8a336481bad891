/* The source that counts this machine, now. */
#pragma once

#include "collect/task/followed_tasks.h"

enum engine_kind {
	ENGINE_AUTO,
	ENGINE_TASK,
	ENGINE_SWITCH,
};

/* Starts counting. The targets, the wants and the plan must outlive their use by it. */
struct source *live_new(enum engine_kind engine, const struct targets *targets,
			const struct collector_wants *wants, const struct plan *plan,
			struct error *error);

struct engine_choice {
	enum engine_kind engine;
	bool switch_can_run;
	char reason[320];
	char brief[24];
};

/* Which engine a source from live_new took. */
const struct engine_choice *live_engine(const struct source *source);

/* Which one `auto` would take for all tasks. */
struct engine_choice live_try_engines(const struct plan *plan);

/* Whether all the counters behind any column with a hardware event count. Needs the PMU free. */
bool live_has_hardware_column(const struct plan *plan, enum scope scope);
