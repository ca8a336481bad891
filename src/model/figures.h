/* All the numbers of one row for one interval. */
#pragma once

#include "counter/pool.h"
#include "model/tick.h"

enum alert {
	ALERT_NONE,
	ALERT_WARN,
	ALERT_BAD,
};

struct measure {
	struct count count;
	bool from_proc; /* an input from /proc replaces the counter */
	bool elsewhere; /* the row is a CPU, and the event is another core type's */
};

/* A metric is worked out when it is first asked for, since most threads' are never shown. */
struct metric_result {
	struct value value;
	bool is_ready;
};

struct figures {
	struct measure *measures;      /* plan_measures() of them */
	struct metric_result *metrics; /* one for each of the plan's */
	VEC(struct pool) pools; /* for each core type, one for each counter; empty with no PMU */
	enum scope scope;
	bool ran; /* or it was held up: see enum wait_kind */
	bool of_cgroup;
	bool never_judged;     /* the row is never highlighted, because it is idle time */
	bool active;           /* it ran enough for its ratios to mean something */
	struct value coverage; /* of the least covered counter, in percent */
};

/* For figures that own their arrays. */
void figures_init(struct figures *figures, const struct plan *plan, enum scope scope);
void figures_done(struct figures *figures);
void figures_clear(struct figures *figures, const struct plan *plan);

/* A whole CPU is never estimated from others, which may have been idle while it was busy. */
#define NOT_POOLED SIZE_MAX

/* `core_index` is that of the core type on which they were counted, or NOT_POOLED. */
void figures_add_readings(struct figures *figures, const struct plan *plan,
			  const struct reading *readings, size_t core_index);

/* Adds the measures from `first` on. */
void figures_add(struct figures *sum, const struct figures *term, const struct plan *plan,
		 size_t first);

/* Adds the waits of threads that had no sample. */
void figures_add_waits(struct figures *figures, const struct waits *waits);

/* Call this once all counts are in, and before any value is asked for. */
void figures_finish(struct figures *figures, const struct plan *plan, uint64_t interval_ns);

/* For when a measure has changed after figures_finish. */
void figures_forget_metrics(struct figures *figures, const struct plan *plan);

/* The value of an input, a counter or a metric. */
struct value figures_value(const struct figures *figures, const struct plan *plan, struct ref ref);
struct value figures_evaluate(const struct figures *figures, const struct plan *plan,
			      const struct bound_formula *bound);
enum alert figures_alert(const struct figures *figures, const struct plan *plan, struct ref ref);

static inline const struct measure *figures_counter(const struct figures *figures, size_t counter)
{
	return &figures->measures[INPUT_COUNT + counter];
}
