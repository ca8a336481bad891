/* Checks what a caller asks for, and turns names or attributes into events. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "counter/event_list.h"
#include "counter/kernel.h"
#include "libptop/handle.h"
#include "libptop/request.h"
#include "util/text.h"

#define FOR_THREADS (PTOP_INHERIT | PTOP_ENABLE_ON_EXEC)
#define KNOWN_FLAGS (PTOP_USER | PTOP_KERNEL | PTOP_PINNED | FOR_THREADS)
#define FIRST_OPTIONS_SIZE (offsetof(struct ptop_options, cgroup) + sizeof(const char *))
#define PMU_TYPE_SHIFT 32

/* Too large for the stack of a small thread. */
struct request {
	struct ptop_options options;
	struct core_pmus cores;
	struct wanted_event events[GROUP_MAX_MEMBERS];
	size_t count;
};

bool copy_sized(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
	memset(ours, 0, our_size);
	memcpy(ours, theirs, MIN(our_size, their_size));
	for (size_t i = our_size; i < their_size; i++)
		if (((const char *)theirs)[i])
			return false;
	return true;
}

static int take_options(struct ptop_options *options, const struct ptop_options *given)
{
	if (!given)
		return 0;
	if (given->size < FIRST_OPTIONS_SIZE || given->size > MAX_STRUCT_SIZE)
		return refuse(EINVAL, "the options' size is wrong (set it to their sizeof)");
	if (!copy_sized(options, sizeof(*options), given, given->size))
		return refuse(E2BIG, "the options need a later libptop than " PTOP_VERSION);
	if (options->flags & PTOP_CALLERS)
		return refuse(EINVAL, "only a sampler has callers (leave that flag out)");
	if (options->flags & ~(uint32_t)KNOWN_FLAGS ||
	    (unsigned)options->target > PTOP_TARGET_CGROUP)
		return refuse(EINVAL, "the options have a flag or target that libptop " PTOP_VERSION
				      " does not know");
	if (options->id < 0 || options->id > INT_MAX)
		return refuse(EINVAL, "the options' id, %lld, is no thread's or CPU's number",
			      (long long)options->id);
	if ((options->target == PTOP_TARGET_CGROUP) != (options->cgroup != NULL))
		return refuse(EINVAL, "PTOP_TARGET_CGROUP and `cgroup` go together (set both)");
	return 0;
}

static int start(struct request **request, struct ptop_group **group, const void *events,
		 const struct ptop_options *options)
{
	*request = NULL;
	if (group)
		*group = NULL;
	if (!group || !events)
		return refuse(EINVAL, "the place for the group, or its events, is NULL");
	*request = calloc(1, sizeof(**request));
	if (!*request)
		return refuse(ENOMEM, "out of memory");
	core_pmus_read(&(*request)->cores, kernel_root());
	return take_options(&(*request)->options, options);
}

static int open_request(struct request *request, struct ptop_group **group)
{
	const struct ptop_options *options = &request->options;

	if (!request->count)
		return refuse(EINVAL, "the list of events is empty (name at least one)");
	if (options->flags & FOR_THREADS && options->target != PTOP_TARGET_THREAD)
		return refuse(EINVAL, "only a thread can inherit or be enabled on exec "
				      "(leave those flags out)");
	return handle_open(group, request->events, request->count, options, &request->cores);
}

static int refuse_too_many(void)
{
	return refuse(E2BIG, "a group has more than %d events (split it)", GROUP_MAX_MEMBERS);
}

bool parse_name(struct event *event, const struct event_list_item *item, uint32_t flags)
{
	/* libpfm4 does not promise that its tables can be searched by two threads at once. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct error *error = handle_error();

	pthread_mutex_lock(&lock);
	bool parsed = event_parse(event, item->name, error);

	pthread_mutex_unlock(&lock);
	if (!parsed || !event_apply_modifiers(event, item->group_modifiers, error))
		return false;
	if (event->levels_chosen)
		return true;
	return event_apply_modifiers(event, flags & PTOP_USER ? "u" : "", error) &&
	       event_apply_modifiers(event, flags & PTOP_KERNEL ? "k" : "", error);
}

static int add_names(struct request *request, const char *names)
{
	struct event_list list = { .at = names };
	struct event_list_item item;
	int result;

	while ((result = event_list_next(&list, &item, handle_error())) > 0) {
		if (request->count == GROUP_MAX_MEMBERS)
			return refuse_too_many();
		if (request->count && item.starts_group && strchr(names, '{'))
			return refuse(EINVAL,
				      "the list holds several groups (open each by itself)");
		struct wanted_event *wanted = &request->events[request->count++];

		text_copy(wanted->name, sizeof(wanted->name), item.name);
		if (!parse_name(&wanted->event, &item, request->options.flags))
			return -EINVAL;
	}
	return result < 0 ? -EINVAL : 0;
}

EXPORTED int ptop_open(struct ptop_group **group, const char *events,
		       const struct ptop_options *options)
{
	struct request *request;
	int result = start(&request, group, events, options);

	if (!result)
		result = add_names(request, events);
	if (!result)
		result = open_request(request, group);
	free(request);
	return result;
}

/* An attribute that names one core type of a hybrid CPU counts only there. */
static void classify(struct event *event, const struct core_pmus *cores)
{
	struct perf_event_attr *attr = &event->attr;
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	uint64_t pmu_type = generic ? attr->config >> PMU_TYPE_SHIFT : attr->type;

	event->class = generic || attr->type == PERF_TYPE_RAW ? EVENT_CORE
		       : attr->type < PERF_TYPE_MAX           ? EVENT_SOFTWARE
							      : EVENT_OTHER;
	for (size_t i = 0; i < cores->count; i++) {
		if (cores->pmus[i].type != pmu_type)
			continue;
		event->class = EVENT_CORE;
		text_copy(event->pmu, sizeof(event->pmu), cores->pmus[i].name);
	}
}

static int add_attr(struct request *request, const void *given, size_t size)
{
	struct wanted_event *wanted = &request->events[request->count];
	struct perf_event_attr *attr = &wanted->event.attr;
	uint32_t *flags = &request->options.flags;

	wanted->event = (struct event){
		.scale = 1, .levels_chosen = true, .guest_chosen = true, .encoded = PTOP_EXACT
	};
	if (!copy_sized(attr, sizeof(*attr), given, size))
		return refuse(E2BIG, "an attribute uses members that are newer than this libptop");
	attr->size = sizeof(*attr);
	if (*flags & (PTOP_USER | PTOP_KERNEL)) {
		attr->exclude_user = !(*flags & PTOP_USER);
		attr->exclude_kernel = !(*flags & PTOP_KERNEL);
		attr->exclude_hv = 1;
	}
	*flags |= (attr->inherit ? PTOP_INHERIT : 0U) |
		  (attr->enable_on_exec ? PTOP_ENABLE_ON_EXEC : 0U);
	classify(&wanted->event, &request->cores);
	snprintf(wanted->name, sizeof(wanted->name), "the event of type %u and config %#llx",
		 attr->type, (unsigned long long)attr->config);
	request->count++;
	return 0;
}

static int add_attrs(struct request *request, const struct perf_event_attr *attrs, size_t count)
{
	int result = 0;

	if (count > GROUP_MAX_MEMBERS)
		return refuse_too_many();
	if (count && (attrs->size < PERF_ATTR_SIZE_VER0 || attrs->size > MAX_STRUCT_SIZE))
		return refuse(EINVAL, "an attribute's size is wrong (set it to its sizeof)");
	/* The array's stride depends on the caller's kernel headers. */
	for (size_t i = 0; !result && i < count; i++)
		result = add_attr(request, (const char *)attrs + i * attrs->size, attrs->size);
	return result;
}

EXPORTED int ptop_open_attr(struct ptop_group **group, const struct perf_event_attr *attrs,
			    size_t count, const struct ptop_options *options)
{
	struct request *request;
	int result = start(&request, group, attrs, options);

	if (!result)
		result = add_attrs(request, attrs, count);
	if (!result)
		result = open_request(request, group);
	free(request);
	return result;
}
