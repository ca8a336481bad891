/* Sets of CPU numbers, in the kernel's list form: 0-3,8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_CPUS 8192

struct cpuset {
	uint64_t words[MAX_CPUS / 64];
};

bool cpuset_parse(struct cpuset *set, const char *list);
bool cpuset_has(const struct cpuset *set, int cpu);
size_t cpuset_count(const struct cpuset *set);

/* Returns the lowest member, or -1 if the set is empty. */
int cpuset_first(const struct cpuset *set);
