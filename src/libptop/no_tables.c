/* A library should not read files in the user's home, so libptop has no imported tables. */
#include "counter/event_kinds.h"

const struct table_event *table_event_of(const char *name, const char *pmu_name)
{
	(void)name, (void)pmu_name;
	return NULL;
}

enum parse_result table_parse(struct event *event, const char *name, const char *terms,
			      struct error *error)
{
	(void)event, (void)name, (void)terms, (void)error;
	return PARSE_NOT_MINE;
}

void table_each(event_visitor *visit, void *context)
{
	(void)visit, (void)context;
}

const char *table_advice(void)
{
	return "libptop lacks perf's tables of names";
}
