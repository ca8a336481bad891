/* Which line of results a thread or a CPU belongs to, under perf's name for it. */
#pragma once

#include "stat/site.h"

/* A thread that has ended keeps the name that it had. */
void row_name_update(struct row_name *row, enum stat_split split, struct group_target target);
