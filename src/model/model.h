/* Turns ticks into frames: scales each target's interval, then sums, then takes ratios. */
#pragma once

#include "model/frame.h"

struct model;

enum totals_kind {
	TOTALS_NONE,
	TOTALS_BY_NAME,
	TOTALS_BY_SUBTREE,
	TOTALS_BY_PROCESS,
};

struct model_options {
	bool fold_exited;
	bool keep_totals;        /* from the first frame of each plan */
	enum totals_kind totals; /* which of them get rows */
};

/* The options are read at each call. */
struct model *model_new(const struct model_options *options);
void model_free(struct model *model);

/* The frame lasts until the next call, and the plan must too. */
const struct frame *model_apply(struct model *model, const struct plan *plan,
				const struct tick *tick);

/* The frame's firings, for the rules and their actions to add to. */
struct fired *model_fired(struct model *model);

/* The tasks that are known so far, as a hash by id. */
const struct task *model_tasks(const struct model *model);

/* NULL if none has this id. */
const struct task *model_task(const struct model *model, uint64_t id);

/* Must precede the first frame of another plan. */
void model_forget_totals(struct model *model);

/* Takes in a tick's descriptions of tasks, and leaves the frame's numbers as they are. */
void model_describe(struct model *model, const struct tick *tick);
