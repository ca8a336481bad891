/* Changes the groups and events that were typed, as -g, --no-merge and --cputype ask. */
#pragma once

#include "collect/inherit/request.h"

/* These two leave the groups before `first_group` alone, since metrics refer to their counters. */
bool regroup_as_one(struct inherit_plan *counted, size_t first_group, struct error *error);

/* Gives each PMU that an event would be summed over a counter of its own. */
void regroup_by_pmu(struct inherit_plan *counted, size_t first_group);

/* Ties the events that name no PMU to one type of core, such as "atom" or "cortex_a53". */
bool regroup_on_core_type(struct plan *plan, const char *type, struct error *error);
