/* Checks what a caller asks for, opens it as a group, switches the group, and closes it. */
#include "libptop/handle.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "counter/cgroup_dir.h"
#include "counter/kernel.h"
#include "counter/online.h"
#include "counter/refusal.h"
#include "util/text.h"

#define FOR_THREADS (PTOP_INHERIT | PTOP_ENABLE_ON_EXEC)
#define KNOWN_FLAGS (PTOP_USER | PTOP_KERNEL | PTOP_PINNED | FOR_THREADS)
#define FIRST_OPTIONS_SIZE (offsetof(struct ptop_options, cgroup) + sizeof(const char *))
#define PMU_TYPE_SHIFT 32

/* An event to be opened, with the name that a failure calls it by. */
struct wanted_event {
	char name[EVENT_NAME_SIZE];
	struct event event;
};

/* Too large for the stack of a small thread. */
struct request {
	struct ptop_options options;
	struct core_pmus cores;
	struct wanted_event events[GROUP_MAX_MEMBERS];
	struct member members[GROUP_MAX_MEMBERS];
	size_t count;
	bool uses_core;
	bool own_thread; /* only then can registers be read */
};

struct error *handle_error(void)
{
	static _Thread_local struct error error;

	return &error;
}

EXPORTED const char *ptop_error(void)
{
	return handle_error()->text;
}

static int prepare_members(struct request *request)
{
	enum scope scope = request->options.target == PTOP_TARGET_THREAD ? SCOPE_TASK : SCOPE_CPU;
	bool any_counts = false;

	for (size_t i = 0; i < request->count; i++) {
		struct event event = request->events[i].event;

		if (request->options.flags & PTOP_PINNED)
			event.attr.pinned = 1;
		if (request->own_thread && event.class == EVENT_CORE)
			registers_request(&event.attr);
		member_prepare(&request->members[i], &event, scope, &request->cores);
		request->uses_core |= event.class == EVENT_CORE;
		any_counts |= request->members[i].status == PTOP_EXACT;
	}
	if (any_counts)
		return 0;
	refusal_explain(handle_error(), request->events[0].name, &request->members[0], scope);
	return -refusal_errno(&request->members[0]);
}

static int refuse_target(const struct ptop_options *options, int cause)
{
	char target[EVENT_NAME_SIZE];

	if (options->target == PTOP_TARGET_CGROUP)
		snprintf(target, sizeof(target), "cgroup \"%s\"", options->cgroup);
	else
		snprintf(target, sizeof(target), "%s %d",
			 options->target == PTOP_TARGET_CPU ? "CPU" : "thread", (int)options->id);
	refusal_explain_target(handle_error(), target, cause);
	return -cause;
}

static int add_part(struct ptop_group *handle, const struct request *request,
		    struct group_target target)
{
	struct group *group = group_open(request->members, request->count, &request->cores, target);

	if (!group)
		return refuse(ENOMEM, "out of memory");
	struct handle_part *part = &handle->parts[handle->part_count++];

	*part = (struct handle_part){
		.group = group,
		.core_type =
			target.cpu == ANY_CPU ? 0 : core_pmus_index_of(&request->cores, target.cpu),
		.totals = calloc(handle->core_types * request->count, sizeof(*part->totals)),
	};
	if (!part->totals)
		return refuse(ENOMEM, "out of memory");
	if (request->uses_core && target.cpu == ANY_CPU)
		handle->residency = residency_open(&request->cores, target);
	int cause = group_open_error(group);

	/* One core type may lack an event. Any other failure makes the whole open fail. */
	if (cause && status_of_open_error(cause) != PTOP_NOT_SUPPORTED &&
	    status_of_open_error(cause) != PTOP_NOT_COUNTED)
		return refuse_target(&request->options, cause);
	return 0;
}

static int add_cgroup_parts(struct ptop_group *handle, const struct request *request,
			    const struct cpuset *online)
{
	struct group_target target = { .pid = -1, .stopped = true, .in_cgroup = true };
	int result = 0;

	target.cgroup_fd = cgroup_dir_open(request->options.cgroup, handle_error());
	if (target.cgroup_fd < 0)
		return target.cgroup_fd;
	for (target.cpu = 0; !result && target.cpu < MAX_CPUS; target.cpu++)
		if (cpuset_has(online, target.cpu))
			result = add_part(handle, request, target);
	close(target.cgroup_fd);
	return result;
}

static int add_parts(struct ptop_group *handle, const struct request *request,
		     const struct cpuset *online)
{
	const struct ptop_options *options = &request->options;
	struct group_target target = {
		.pid = (pid_t)options->id,
		.cpu = -1,
		.inherit = options->flags & PTOP_INHERIT,
		.enable_on_exec = options->flags & PTOP_ENABLE_ON_EXEC,
		.stopped = true,
	};

	if (options->target == PTOP_TARGET_CGROUP)
		return add_cgroup_parts(handle, request, online);
	if (options->target == PTOP_TARGET_CPU) {
		target.pid = -1;
		target.cpu = (int)options->id;
		if (!cpuset_has(online, target.cpu))
			return refuse_target(options, ENODEV);
	}
	return add_part(handle, request, target);
}

static int check_something_opened(const struct ptop_group *handle,
				  const struct ptop_options *options)
{
	int cause = ENOENT;

	for (size_t i = 0; i < handle->part_count; i++) {
		if (group_descriptors(handle->parts[i].group))
			return 0;
		if (group_open_error(handle->parts[i].group))
			cause = group_open_error(handle->parts[i].group);
	}
	return refuse_target(options, cause);
}

static void choose_way_to_read(struct ptop_group *handle, const struct request *request)
{
	bool in_registers = request->own_thread;
	int fds[GROUP_MAX_MEMBERS];

	for (size_t i = 0; i < request->count; i++) {
		const struct event *event = &request->members[i].event;
		enum event_mode mode = event_mode(event);

		handle->levels[i] = (mode != MODE_KERNEL ? PTOP_USER : 0U) |
				    (mode != MODE_USER ? PTOP_KERNEL : 0U);
		/* Top-down metrics are packed into one register, which only the kernel unpacks. */
		in_registers &=
			event->class == EVENT_CORE && !member_needs_slots(&request->members[i]);
	}
	handle->plain_fd = -1;
	if (handle->part_count != 1 || !group_is_plain(handle->parts[0].group, fds))
		return;
	handle->plain_fd = fds[0];
	if (in_registers)
		handle->registers = registers_map(fds, request->count);
}

static int open_prepared(struct ptop_group **result, const struct request *request)
{
	struct cpuset online = { 0 };

	if (request->options.target != PTOP_TARGET_THREAD)
		online_cpus(&online);
	size_t parts = 1 + (request->options.cgroup ? cpuset_count(&online) : 0);
	struct ptop_group *handle = calloc(1, sizeof(*handle) + parts * sizeof(handle->parts[0]));

	if (!handle)
		return refuse(ENOMEM, "out of memory");
	handle->event_count = request->count;
	handle->pool_rows = MAX(request->cores.count, 1);
	handle->core_types = request->options.target == PTOP_TARGET_THREAD ? handle->pool_rows : 1;
	handle->changes = calloc(handle->core_types * request->count, sizeof(*handle->changes));
	handle->pools = calloc(handle->pool_rows * request->count, sizeof(*handle->pools));
	int error = handle->changes && handle->pools ? add_parts(handle, request, &online)
						     : refuse(ENOMEM, "out of memory");

	if (!error)
		error = check_something_opened(handle, &request->options);
	if (error) {
		ptop_close(handle);
		return error;
	}
	choose_way_to_read(handle, request);
	*result = handle;
	return (int)request->count;
}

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
	request->own_thread = options->target == PTOP_TARGET_THREAD &&
			      !(options->flags & PTOP_INHERIT) &&
			      (!options->id || options->id == gettid());
	int error = prepare_members(request);

	return error ? error : open_prepared(group, request);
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

static int switch_parts(struct ptop_group *handle, bool enable)
{
	if (!handle)
		return refuse(EINVAL, "the group is NULL (check the result of ptop_open)");
	residency_enable(handle->residency, enable);
	for (size_t i = 0; i < handle->part_count; i++) {
		int error = group_enable(handle->parts[i].group, enable);

		if (error)
			return refuse(-error, "cannot %s the group: %m",
				      enable ? "enable" : "disable");
	}
	return 0;
}

EXPORTED int ptop_enable(struct ptop_group *group)
{
	return switch_parts(group, true);
}

EXPORTED int ptop_disable(struct ptop_group *group)
{
	return switch_parts(group, false);
}

EXPORTED void ptop_close(struct ptop_group *group)
{
	if (!group)
		return;
	registers_unmap(group->registers);
	residency_close(group->residency);
	for (size_t i = 0; i < group->part_count; i++) {
		group_close(group->parts[i].group);
		free(group->parts[i].totals);
	}
	free(group->changes);
	free(group->pools);
	free(group);
}
