#include "counter/tables.h"

#include <errno.h>
#include <pthread.h>

#include "counter/cpu_id.h"
#include "counter/table_file.h"
#include "util/text.h"
#include "util/whole_file.h"

static struct tables in_force;

/* Gives whether the file is there. A damaged one still hides those in later folders. */
static bool load_file(const char *folder, const char *id, const char *core_pmu)
{
	char *path = table_file_path(folder, id);
	struct error error;
	size_t size;
	char *text = whole_file_read(path, TABLE_FILE_MAX_BYTES, &size, &error);
	/* Under sudo or su, HOME may be a directory that this user cannot enter. */
	bool found = text || (errno != ENOENT && errno != ENOTDIR && errno != EACCES);

	if (text && table_file_parse(&in_force, text, size, core_pmu, &error)) {
		in_force.files.items[in_force.files.len - 1].path = path;
		return true;
	}
	if (found)
		error_set(&in_force.problem,
			  "the tables in %s are not used, since %s (import them again)", path,
			  error.text);
	free(text);
	free(path);
	return found;
}

static void load_for(const struct cpu_id *id, const table_folders *folders)
{
	char model[CPU_ID_SIZE];

	/* A file is named with the stepping only if the stepping chose its tables. */
	cpu_id_of_model(id->text, model);
	vec_each(folder, folders)
		if (load_file(*folder, id->text, id->pmu) || load_file(*folder, model, id->pmu))
			return;
}

static void load(void)
{
	table_folders folders = { 0 };
	struct cpu_ids ids;
	int saved = errno;

	table_folders_find(&folders);
	cpu_ids_read(&ids);
	for (size_t i = 0; i < ids.count; i++)
		load_for(&ids.ids[i], &folders);
	table_folders_done(&folders);
	in_force.hybrid = in_force.files.len > 1;
	if (in_force.hybrid)
		vec_sort(&in_force.events, table_event_order);
	vec_each(metric, &in_force.metrics)
		in_force.hybrid |= !strcmp(metric->pmu, "cpu_atom");
	errno = saved;
}

const struct tables *tables_in_force(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return &in_force;
}

const struct table_event *tables_event(const char *name, const char *pmu)
{
	const struct tables *tables = tables_in_force();
	const struct table_event *events = tables->events.items;
	size_t low = 0;

	for (size_t high = tables->events.len; low < high;) {
		size_t middle = (low + high) / 2;

		if (text_icompare(events[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < tables->events.len && text_iequal(events[low].name, name); low++)
		if (!pmu || !strcmp(events[low].pmu, pmu))
			return &events[low];
	return NULL;
}

const struct table_metric *tables_metric(const char *name, const char *pmu)
{
	const struct tables *tables = tables_in_force();
	const struct table_metric *found = NULL;

	vec_each(metric, &tables->metrics)
		if (text_iequal(metric->name, name) &&
		    (pmu ? !found && !strcmp(metric->pmu, pmu)
			 : !found || !strcmp(metric->pmu, "cpu_core")))
			found = metric;
	return found;
}

const struct table_group *tables_group(const char *name)
{
	vec_each(group, &tables_in_force()->groups)
		if (text_iequal(group->name, name))
			return group;
	return NULL;
}

bool table_metric_in_group(const struct table_metric *metric, const char *group)
{
	for (const char *at = metric->groups; *at; at += *at == ';') {
		const char *end = text_iafter(at, group);

		if (end && end > at && (!*end || *end == ';'))
			return true;
		at += strcspn(at, ";");
	}
	return false;
}
