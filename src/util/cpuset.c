#include "util/cpuset.h"

#include <stdlib.h>

#include "util/text.h"

bool cpuset_parse(struct cpuset *set, const char *list)
{
	*set = (struct cpuset){ 0 };
	while (is_digit(*list)) {
		char *end;
		unsigned long first = strtoul(list, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (first > last || last >= MAX_CPUS)
			return false;
		for (unsigned long cpu = first; cpu <= last; cpu++)
			set->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
		list = end + (*end == ',');
	}
	return !*list;
}

bool cpuset_has(const struct cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS && set->words[cpu / 64] >> cpu % 64 & 1;
}

size_t cpuset_count(const struct cpuset *set)
{
	size_t count = 0;

	for (size_t i = 0; i < MAX_CPUS / 64; i++)
		count += (size_t)__builtin_popcountll(set->words[i]);
	return count;
}

int cpuset_first(const struct cpuset *set)
{
	for (int word = 0; word < MAX_CPUS / 64; word++)
		if (set->words[word])
			return word * 64 + __builtin_ctzll(set->words[word]);
	return -1;
}
