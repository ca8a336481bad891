/* In place of unwind_table.c, in a build without libdw. */
#include <stddef.h>

#include "profile/unwind_table.h"

struct unwind_table *unwind_table_open(int fd)
{
	(void)fd;
	return NULL;
}

void unwind_table_close(struct unwind_table *table)
{
	(void)table;
}

void unwind_table_rule(struct unwind_table *table, uint64_t offset, struct unwind_rule *rule)
{
	(void)table, (void)offset;
	*rule = (struct unwind_rule){ RULE_NONE };
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the other version writes to it */
bool unwind_table_into_function(struct unwind_table *table, uint64_t offset, uint64_t *distance)
{
	(void)table, (void)offset, (void)distance;
	return false;
}
