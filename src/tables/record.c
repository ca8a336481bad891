#include "tables/record.h"

#include <inttypes.h>
#include <math.h>

#include "counter/event.h"
#include "counter/table_file.h"
#include "util/text.h"

#define MAX_NAME 128
#define MAX_GROUPS_TEXT 1024
#define MAX_SAMPLED_EVENTS 16
#define SAMPLE_WITH "Sample with: "

const char *records_keep(struct records *records, char *text)
{
	records->bytes += strlen(text);
	return *vec_push(&records->texts) = text;
}

/* A standard record supplies what this one leaves out. */
static const char *text_of(const struct record *record, const char *key)
{
	const char *text = record->field(record, key);

	if ((!text || !*text) && record->standard)
		return text_of(record->standard, key);
	return text ? text : "";
}

/* Of a list, such as "0xB7, 0xBB", the first is taken. An absent number is 0. */
static bool number_of(const struct record *record, const char *key, uint64_t *number,
		      struct error *error)
{
	const char *text = text_of(record, key);
	char *first = xstrndup(text, strcspn(text, ","));

	*number = 0;
	bool valid = !*text || text_to_u64(text_trim(first), number);

	free(first);
	return valid || fail(error, "%s is \"%.40s\", which is not a number", key, text);
}

static const char *pmu_of(const struct record *record)
{
	static const char *const renamed[][2] = {
		{ "CBO", "uncore_cbox" },   { "SBO", "uncore_sbox" },   { "QPI LL", "uncore_qpi" },
		{ "UPI LL", "uncore_upi" }, { "iMPH-U", "uncore_arb" }, { "L3PMC", "amd_l3" },
		{ "DFPMC", "amd_df" },      { "UMCPMC", "amd_umc" },
	};
	static const char *const as_written[] = { "cpu_", "arm_", "hisi_", "imx", "ali_" };
	const char *unit = text_of(record, "Unit");

	for (size_t i = 0; i < ARRAY_LEN(renamed); i++)
		if (!strcmp(unit, renamed[i][0]))
			return renamed[i][1];
	for (size_t i = 0; i < ARRAY_LEN(as_written); i++)
		if (!*unit || text_after(unit, as_written[i]))
			return unit;
	char *name = xasprintf("uncore_%.*s", MAX_NAME, unit);

	for (char *at = name; *at; at++)
		*at = to_lower(*at);
	return records_keep(record->records, name);
}

/* "100%" and "1e3per_1k_instr" are a factor and then a unit. */
static bool scale_of(const struct record *record, double *scale, const char **unit,
		     struct error *error)
{
	const char *text = text_of(record, "ScaleUnit");
	char *end;

	*scale = strtod(text, &end);
	*unit = end + strspn(end, " ");
	if (end == text)
		*scale = 1;
	return (isfinite(*scale) && *scale > 0) ||
	       fail(error, "ScaleUnit is \"%.40s\", which is no factor", text);
}

/* The tables give these the codes of fixed counters, which older kernels do not know. */
static const char *fixed_terms(const char *name)
{
	static const char *const events[][2] = {
		{ "INST_RETIRED.ANY", "event=0xc0" },
		{ "INST_RETIRED.ANY_P", "event=0xc0" },
		{ "CPU_CLK_UNHALTED.THREAD", "event=0x3c" },
		{ "CPU_CLK_UNHALTED.CORE", "event=0x3c" },
		{ "CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c,any=0x1" },
		{ "CPU_CLK_UNHALTED.REF", "event=0,umask=0x3" },
	};

	for (size_t i = 0; i < ARRAY_LEN(events); i++)
		if (text_iequal(name, events[i][0]))
			return events[i][1];
	return NULL;
}

static bool append_code(const struct record *record, char *terms, size_t size, struct error *error)
{
	bool whole = *text_of(record, "ConfigCode"), by_id = *text_of(record, "EventidCode");
	uint64_t code, extension;

	if (!number_of(record,
		       whole   ? "ConfigCode"
		       : by_id ? "EventidCode"
			       : "EventCode",
		       &code, error) ||
	    !number_of(record, "ExtSel", &extension, error))
		return false;
	text_append(terms, size, "%s=%#" PRIx64,
		    whole   ? "config"
		    : by_id ? "eventid"
			    : "event",
		    code | extension << 8);
	return true;
}

/* A register that ptop does not know gets a term that no PMU has, so the event is unsupported. */
static bool append_register(const struct record *record, char *terms, size_t size,
			    struct error *error)
{
	uint64_t index, value;

	if (!number_of(record, "MSRIndex", &index, error) ||
	    !number_of(record, "MSRValue", &value, error))
		return false;
	if (index)
		text_append(terms, size, ",%s=%#" PRIx64,
			    index == 0x1a6 || index == 0x1a7 ? "offcore_rsp"
			    : index == 0x3f6                 ? "ldlat"
			    : index == 0x3f7                 ? "frontend"
							     : "unknown_register",
			    value);
	return true;
}

static bool make_terms(const struct record *record, char *terms, size_t size, struct error *error)
{
	static const char *const fields[][2] = {
		{ "UMask", "umask" },
		{ "CounterMask", "cmask" },
		{ "Invert", "inv" },
		{ "EdgeDetect", "edge" },
		{ "AnyThread", "any" },
		{ "PortMask", "ch_mask" },
		{ "FCMask", "fc_mask" },
		{ "NodeType", "type" },
		{ "RdWrMask", "rdwrmask" },
		{ "EnAllCores", "enallcores" },
		{ "SliceId", "sliceid" },
		{ "EnAllSlices", "enallslices" },
		{ "ThreadMask", "threadmask" },
	};

	if (!append_code(record, terms, size, error))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
		uint64_t value;

		if (!number_of(record, fields[i][0], &value, error))
			return false;
		if (value)
			text_append(terms, size, ",%s=%#" PRIx64, fields[i][1], value);
	}
	if (*text_of(record, "Filter"))
		text_append(terms, size, ",%s", text_of(record, "Filter"));
	return append_register(record, terms, size, error) &&
	       (strlen(terms) + 1 < size || fail(error, "its terms are too long"));
}

/* The list is as "0,1,2,3" or "Fixed counter 1". */
static void read_counters(struct table_event *event, const char *list)
{
	const char *fixed = text_iafter(list, "Fixed counter ");
	long number;

	event->fixed_counter = fixed && text_to_long(fixed, 0, 63, &number) ? (int)number : -1;
	for (char *end; is_digit(*list); list = end + strspn(end, ", ")) {
		number = strtol(list, &end, 10);
		event->counters |= number < 32 ? UINT64_C(1) << number : 0;
	}
}

static bool add_event(const struct record *record, const char *name, struct error *error)
{
	struct table_event event = {
		.name = name,
		.pmu = pmu_of(record),
		.terms = fixed_terms(name),
		.summary = text_of(record, "BriefDescription"),
		.deprecated = !strcmp(text_of(record, "Deprecated"), "1"),
	};
	char terms[EVENT_NAME_SIZE] = "";
	uint64_t precise;

	if (!make_terms(record->standard ? record->standard : record, terms, sizeof(terms),
			error) ||
	    !scale_of(record, &event.scale, &event.unit, error) ||
	    !number_of(record, "SampleAfterValue", &event.period, error) ||
	    !number_of(record, "PEBS", &precise, error))
		return false;
	if (!*event.summary)
		event.summary = text_of(record, "PublicDescription");
	if (!event.terms)
		event.terms = records_keep(record->records, xstrdup(terms));
	event.precise = precise > 2 ? 1 : (int)precise;
	read_counters(&event, text_of(record, "Counter"));
	*vec_push(&record->records->tables.events) = event;
	return record->records->tables.events.len <= TABLE_MAX_EVENTS ||
	       fail(error, "there are over %u events", TABLE_MAX_EVENTS);
}

static enum table_constraint constraint_of(const char *word)
{
	if (!strcmp(word, "NO_GROUP_EVENTS"))
		return TABLE_NEVER_GROUPED;
	if (!strcmp(word, "NO_GROUP_EVENTS_SMT"))
		return TABLE_UNGROUPED_WITH_SMT;
	return !strcmp(word, "NO_GROUP_EVENTS_NMI") || !strcmp(word, "NO_NMI_WATCHDOG")
		       ? TABLE_UNGROUPED_WITH_WATCHDOG
		       : TABLE_GROUPED;
}

static bool add_metric(const struct record *record, const char *name, struct error *error)
{
	struct table_metric metric = {
		.name = name,
		.pmu = pmu_of(record),
		.formula = text_of(record, "MetricExpr"),
		.threshold = text_of(record, "MetricThreshold"),
		.groups = text_of(record, "MetricGroup"),
		.parent = "",
		.summary = text_of(record, "BriefDescription"),
		.description = text_of(record, "PublicDescription"),
		.constraint = constraint_of(text_of(record, "MetricConstraint")),
	};

	if (!*metric.formula)
		return fail(error, "it has no MetricExpr");
	if (strlen(metric.groups) > MAX_GROUPS_TEXT)
		return fail(error, "its MetricGroup is longer than %d bytes", MAX_GROUPS_TEXT);
	if (!scale_of(record, &metric.scale, &metric.unit, error))
		return false;
	*vec_push(&record->records->tables.metrics) = metric;
	return record->records->tables.metrics.len <= TABLE_MAX_METRICS ||
	       fail(error, "there are over %u metrics", TABLE_MAX_METRICS);
}

bool record_add(const struct record *record, struct error *error)
{
	const char *event = text_of(record, "EventName"), *metric = text_of(record, "MetricName");
	const char *name = *metric ? metric : event;

	if (strlen(event) > MAX_NAME || strlen(metric) > MAX_NAME)
		return fail(error, "the name \"%.40s...\" is longer than %d bytes", name, MAX_NAME);
	/* A small source can name one long standard record many times. */
	if (record->records->bytes > TABLE_FILE_MAX_BYTES)
		return fail(error, "its texts come to over %u MB", TABLE_FILE_MAX_BYTES >> 20);
	return ((!*event || add_event(record, event, error)) &&
		(!*metric || add_metric(record, metric, error))) ||
	       fail_within(error, "%s: ", name);
}

static int by_name(const void *a, const void *b)
{
	const struct table_metric *first = a, *second = b;
	int order = text_icompare(first->name, second->name);

	return order ? order : strcmp(first->pmu, second->pmu);
}

/* The group "TopdownL3" gives a node's level, and "tma_memory_bound_group" names its parent. */
static void place_in_tree(struct table_metric *metric, const struct table_metric *sorted,
			  size_t count)
{
	char *groups = xstrdup(metric->groups);

	for (char *rest = groups; rest;) {
		char *group = strsep(&rest, ";");
		const char *level = text_after(group, "TopdownL");
		char *ending = strrchr(group, '_');

		level = level ? level : text_after(group, "PipelineL");
		if (level && is_digit(*level) && !level[1])
			metric->level = *level - '0';
		if (!ending || strcmp(ending, "_group") != 0)
			continue;
		*ending = '\0';
		const struct table_metric key = { .name = group, .pmu = metric->pmu };
		const struct table_metric *parent =
			bsearch(&key, sorted, count, sizeof(key), by_name);

		if (parent && !text_iequal(parent->name, metric->name))
			metric->parent = parent->name;
	}
	free(groups);
}

/* The descriptions add "_PS" to an event whose samples should be precise. */
static const struct table_event *find_sampled(const struct tables *tables, char *name,
					      const char *pmu)
{
	const struct table_event key = { .name = name, .pmu = pmu };
	const struct table_event *event = bsearch(&key, tables->events.items, tables->events.len,
						  sizeof(key), table_event_order);
	char *ending = strrchr(name, '_');

	if (event || !ending || strcmp(ending, "_PS") != 0)
		return event;
	*ending = '\0';
	return bsearch(&key, tables->events.items, tables->events.len, sizeof(key),
		       table_event_order);
}

static void find_events_to_sample(struct records *records, struct table_metric *metric)
{
	const char *list = strstr(metric->description, SAMPLE_WITH);
	char found[MAX_SAMPLED_EVENTS * (MAX_NAME + 1)] = "";

	list = list && records->tables.events.len ? list + strlen(SAMPLE_WITH) : "";
	char *names = xstrndup(list, strcspn(list, " ")), *rest = names;

	for (int i = 0; *names && rest && i < MAX_SAMPLED_EVENTS; i++) {
		char *name = strsep(&rest, ";");

		if (*name && name[strlen(name) - 1] == '.')
			name[strlen(name) - 1] = '\0';
		const struct table_event *event = find_sampled(&records->tables, name, metric->pmu);

		if (event)
			text_append(found, sizeof(found), "%s%s", *found ? "," : "", event->name);
	}
	free(names);
	metric->sample_with = records_keep(records, xstrdup(found));
}

void records_link(struct records *records)
{
	struct tables *tables = &records->tables;
	struct table_metric *sorted = xcalloc(tables->metrics.len, sizeof(*sorted));

	vec_sort(&tables->events, table_event_order);
	for (size_t i = 0; i < tables->metrics.len; i++)
		sorted[i] = tables->metrics.items[i];
	qsort(sorted, tables->metrics.len, sizeof(*sorted), by_name);
	vec_each(metric, &tables->metrics) {
		place_in_tree(metric, sorted, tables->metrics.len);
		find_events_to_sample(records, metric);
	}
	free(sorted);
}
