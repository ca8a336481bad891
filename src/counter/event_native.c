/* The CPU maker's event names, through libpfm4. It starts only when such a name is met. */
#include "counter/event_kinds.h" /* brings linux/perf_event.h, which must precede libpfm4's */

#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static bool ready;

static void initialise(void)
{
	ready = pfm_initialize() == PFM_SUCCESS;
}

static bool start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, initialise);
	return ready;
}

static enum event_class class_of(const pfm_perf_encode_arg_t *encoding)
{
	pfm_event_info_t info = { .size = sizeof(info) };
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
	__u32 type = encoding->attr->type;

	if (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT)
		return EVENT_SOFTWARE;
	if (pfm_get_event_info(encoding->idx, PFM_OS_NONE, &info) == PFM_SUCCESS &&
	    pfm_get_pmu_info(info.pmu, &pmu) == PFM_SUCCESS && pmu.type == PFM_PMU_TYPE_UNCORE)
		return EVENT_OTHER;
	return EVENT_CORE;
}

enum parse_result native_parse(struct event *event, const char *name, struct error *error)
{
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t encoding = { .attr = &attr, .size = sizeof(encoding) };

	if (strchr(name, ',') || !start())
		return PARSE_NOT_MINE;
	int result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
					       PFM_OS_PERF_EVENT, &encoding);

	if (result == PFM_ERR_UMASK || result == PFM_ERR_ATTR_VAL || result == PFM_ERR_FEATCOMB) {
		error_set(error, "event \"%s\": %s (`ptop list %.*s` shows its forms)", name,
			  pfm_strerror(result), (int)strcspn(name, ".:"), name);
		return PARSE_FAILED;
	}
	if (result != PFM_SUCCESS)
		return PARSE_NOT_MINE;
	/* libpfm4 sets exclusion bits of its own accord; take only those that the name asked for.
	 */
	event->class = class_of(&encoding);
	event->attr.type = attr.type;
	event->attr.config = attr.config;
	event->attr.config1 = attr.config1;
	event->attr.config2 = attr.config2;
	if (attr.exclude_user != attr.exclude_kernel)
		event_apply_modifiers(event, attr.exclude_user ? "k" : "u", error);
	return PARSE_OK;
}

static void each_form(int index, event_visitor *visit, void *context)
{
	pfm_event_info_t info = { .size = sizeof(info) };
	bool has_masks = false;

	if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
		return;
	for (int i = 0; i < info.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		char name[EVENT_NAME_SIZE];

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		snprintf(name, sizeof(name), "%s.%s", info.name, mask.name);
		visit(&(struct event_entry){ name, NULL, mask.desc, KIND_NATIVE }, context);
	}
	if (!has_masks)
		visit(&(struct event_entry){ info.name, NULL, info.desc, KIND_NATIVE }, context);
}

void native_each(event_visitor *visit, void *context)
{
	if (!start())
		return;
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index))
			each_form(index, visit, context);
	}
}
