/* Turns ticks into frames: scales each target's interval, then sums, then takes ratios. */
#pragma once

#include "model/frame.h"

struct model;

struct model *model_new(void);
void model_free(struct model *model);

/* The frame lasts until the next call, and the plan must too. */
const struct frame *model_apply(struct model *model, const struct plan *plan,
				const struct tick *tick);

/* Takes in a tick's descriptions of tasks, and leaves the frame's numbers as they are. */
void model_describe(struct model *model, const struct tick *tick);
