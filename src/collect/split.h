/* Splits a group that opens and never runs, keeping each ratio's events together. */
#pragma once

#include "collect/target_groups.h"

/* Splits the plan's first `count` groups into parts that fit the counters of each core type. */
void split_groups(struct counter_set *set, size_t count);

/*
 * Splits further what does not fit beside other programs' per-CPU groups, which the kernel places
 * ahead of a task's. Gives whether any are in the way. ptop's own per-CPU groups must be off.
 * `in_use` is the same plan's set whose groups are open now, or NULL.
 */
bool split_around_rivals(struct counter_set *set, const struct counter_set *in_use);
