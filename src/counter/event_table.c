/* The vendor's event names, from the imported tables. */
#include <stdio.h>

#include "counter/event_kinds.h"
#include "counter/kernel.h"
#include "counter/tables.h"
#include "util/text.h"

const struct table_event *table_event_of(const char *name, const char *pmu_name)
{
	const struct table_event *event = tables_event(name, pmu_name);
	char prefix[PMU_NAME_SIZE];

	if (event || !pmu_name)
		return event;
	/* The tables' uncore_cha stands for uncore_cha_0 too. */
	text_copy(prefix, sizeof(prefix), pmu_name);
	prefix[pmu_prefix_length(prefix)] = '\0';
	return tables_event(name, prefix);
}

/* A PMU that this machine lacks is no mistake of the user's, whatever its name. */
static bool parse_on_pmu(struct event *event, const struct table_event *listed, const char *more,
			 struct error *error)
{
	char terms[2 * EVENT_NAME_SIZE];
	struct pmu pmu;

	snprintf(terms, sizeof(terms), "%s,%s", listed->name, more);
	if (pmu_read(&pmu, kernel_root(), listed->pmu))
		return sysfs_parse(event, listed->pmu, terms, error);
	text_copy(event->pmu, sizeof(event->pmu), listed->pmu);
	event->class = text_after(listed->pmu, "cpu") || text_after(listed->pmu, "armv")
			       ? EVENT_CORE
			       : EVENT_OTHER;
	event->listed = listed;
	event_set_unsupported(event, terms);
	return true;
}

enum parse_result table_parse(struct event *event, const char *name, const char *terms,
			      struct error *error)
{
	const struct table_event *listed = tables_event(name, NULL);
	const struct event blank = *event;

	if (!listed)
		return PARSE_NOT_MINE;
	const struct tables *tables = tables_in_force();
	const struct table_event *end = tables->events.items + tables->events.len;
	struct pmu_code codes[MAX_CORE_PMUS];
	size_t count = 0;

	/* On a hybrid CPU, each core type that has the name counts it by its own code. */
	for (const struct table_event *each = listed;
	     each < end && count < MAX_CORE_PMUS && text_iequal(each->name, name); each++) {
		struct event own = blank;

		if (!parse_on_pmu(&own, each, terms, error))
			return PARSE_FAILED;
		if (each == listed || (event->encoded != PTOP_EXACT && own.encoded == PTOP_EXACT))
			*event = own;
		if (own.encoded == PTOP_EXACT && own.class == EVENT_CORE &&
		    (each == listed || strcmp(each->pmu, each[-1].pmu) != 0))
			codes[count++] = (struct pmu_code){ own.attr.type, own.attr.config,
							    own.attr.config1 };
	}
	/* The name asks for no type, so time on a type that lacks it must show as a gap. */
	if (count > 1 || (count && text_after(event->pmu, "cpu_"))) {
		memcpy(event->variants, codes, count * sizeof(*codes));
		event->variant_count = count;
		*event->pmu = '\0';
	}
	return PARSE_OK;
}

void table_each(event_visitor *visit, void *context)
{
	const char *previous = "";

	vec_each(event, &tables_in_force()->events) {
		if (!text_iequal(event->name, previous))
			visit(&(struct event_entry){ event->name, NULL, event->summary,
						     KIND_TABLE },
			      context);
		previous = event->name;
	}
}

const char *table_advice(void)
{
	const struct tables *tables = tables_in_force();

	if (*tables->problem.text)
		return tables->problem.text;
	return tables->files.len ? NULL : "perf's names need its tables: see `ptop tables`";
}
