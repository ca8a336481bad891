/* The row of results that a target is summed into. */
#pragma once

#include "collect/inherit/request.h"

#define ROW_LABEL_SIZE 96

struct row_name {
	uint64_t key; /* rows are printed in its order */
	char label[ROW_LABEL_SIZE];
	int cpu;       /* of one of its targets */
	size_t cgroup; /* its place in the plan's `row_cgroups`, if there are any */
};

/* The row's `cgroup` must be set. A thread that has ended keeps the label that it had. */
void row_name_thread(struct row_name *row, enum stat_split split, pid_t tid);
void row_name_cpu(struct row_name *row, enum stat_split split, int cpu);
