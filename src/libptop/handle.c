/* Opens a group on its target, switches it, and closes it. */
#include "libptop/handle.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "counter/cgroup_dir.h"
#include "counter/online.h"
#include "counter/refusal.h"

struct opening {
	const struct ptop_options *options;
	const struct core_pmus *cores;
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

static int prepare_members(struct opening *opening, const struct wanted_event *events)
{
	enum scope scope = opening->options->target == PTOP_TARGET_THREAD ? SCOPE_TASK : SCOPE_CPU;
	bool any_counts = false;

	for (size_t i = 0; i < opening->count; i++) {
		struct event event = events[i].event;

		if (opening->options->flags & PTOP_PINNED)
			event.attr.pinned = 1;
		if (opening->own_thread && event.class == EVENT_CORE)
			registers_request(&event.attr);
		member_prepare(&opening->members[i], &event, scope, opening->cores);
		opening->uses_core |= event.class == EVENT_CORE;
		any_counts |= opening->members[i].status == PTOP_EXACT;
	}
	if (any_counts)
		return 0;
	refusal_explain(handle_error(), events[0].name, &opening->members[0], scope);
	return -refusal_errno(&opening->members[0]);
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

static int add_part(struct ptop_group *handle, const struct opening *opening,
		    struct group_target target)
{
	struct group *group = group_open(opening->members, opening->count, opening->cores, target);

	if (!group)
		return refuse(ENOMEM, "out of memory");
	struct handle_part *part = &handle->parts[handle->part_count++];

	*part = (struct handle_part){
		.group = group,
		.core_type =
			target.cpu == ANY_CPU ? 0 : core_pmus_index_of(opening->cores, target.cpu),
		.totals = calloc(handle->core_types * opening->count, sizeof(*part->totals)),
	};
	if (!part->totals)
		return refuse(ENOMEM, "out of memory");
	if (opening->uses_core && target.cpu == ANY_CPU)
		handle->residency = residency_open(opening->cores, target);
	int cause = group_open_error(group);

	/* One core type may lack an event. Any other failure makes the whole open fail. */
	if (cause && status_of_open_error(cause) != PTOP_NOT_SUPPORTED &&
	    status_of_open_error(cause) != PTOP_NOT_COUNTED)
		return refuse_target(opening->options, cause);
	return 0;
}

static int add_cgroup_parts(struct ptop_group *handle, const struct opening *opening,
			    const struct cpuset *online)
{
	struct group_target target = { .pid = -1, .stopped = true, .in_cgroup = true };
	int result = 0;

	target.cgroup_fd = cgroup_dir_open(opening->options->cgroup, handle_error());
	if (target.cgroup_fd < 0)
		return target.cgroup_fd;
	for (target.cpu = 0; !result && target.cpu < MAX_CPUS; target.cpu++)
		if (cpuset_has(online, target.cpu))
			result = add_part(handle, opening, target);
	close(target.cgroup_fd);
	return result;
}

static int add_parts(struct ptop_group *handle, const struct opening *opening,
		     const struct cpuset *online)
{
	const struct ptop_options *options = opening->options;
	struct group_target target = {
		.pid = (pid_t)options->id,
		.cpu = -1,
		.inherit = options->flags & PTOP_INHERIT,
		.enable_on_exec = options->flags & PTOP_ENABLE_ON_EXEC,
		.stopped = true,
	};

	if (options->target == PTOP_TARGET_CGROUP)
		return add_cgroup_parts(handle, opening, online);
	if (options->target == PTOP_TARGET_CPU) {
		target.pid = -1;
		target.cpu = (int)options->id;
		if (!cpuset_has(online, target.cpu))
			return refuse_target(options, ENODEV);
	}
	return add_part(handle, opening, target);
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

static void choose_way_to_read(struct ptop_group *handle, const struct opening *opening)
{
	bool in_registers = opening->own_thread;
	int fds[GROUP_MAX_MEMBERS];

	for (size_t i = 0; i < opening->count; i++) {
		const struct event *event = &opening->members[i].event;
		enum event_mode mode = event_mode(event);

		handle->levels[i] = (mode != MODE_KERNEL ? PTOP_USER : 0U) |
				    (mode != MODE_USER ? PTOP_KERNEL : 0U);
		/* Top-down metrics are packed into one register, which only the kernel unpacks. */
		in_registers &=
			event->class == EVENT_CORE && !member_needs_slots(&opening->members[i]);
	}
	handle->plain_fd = -1;
	if (handle->part_count != 1 || !group_is_plain(handle->parts[0].group, fds))
		return;
	handle->plain_fd = fds[0];
	if (in_registers)
		handle->registers = registers_map(fds, opening->count);
}

static int open_prepared(struct ptop_group **result, const struct opening *opening)
{
	struct cpuset online = { 0 };
	size_t parts = 1;

	if (opening->options->target != PTOP_TARGET_THREAD)
		online_cpus(&online);
	for (int cpu = 0; opening->options->cgroup && cpu < MAX_CPUS; cpu++)
		parts += cpuset_has(&online, cpu);
	struct ptop_group *handle = calloc(1, sizeof(*handle) + parts * sizeof(handle->parts[0]));

	if (!handle)
		return refuse(ENOMEM, "out of memory");
	handle->event_count = opening->count;
	handle->pool_rows = MAX(opening->cores->count, 1);
	handle->core_types = opening->options->target == PTOP_TARGET_THREAD ? handle->pool_rows : 1;
	handle->changes = calloc(handle->core_types * opening->count, sizeof(*handle->changes));
	handle->pools = calloc(handle->pool_rows * opening->count, sizeof(*handle->pools));
	int error = handle->changes && handle->pools ? add_parts(handle, opening, &online)
						     : refuse(ENOMEM, "out of memory");

	if (!error)
		error = check_something_opened(handle, opening->options);
	if (error) {
		ptop_close(handle);
		return error;
	}
	choose_way_to_read(handle, opening);
	*result = handle;
	return (int)opening->count;
}

int handle_open(struct ptop_group **handle, const struct wanted_event *events, size_t count,
		const struct ptop_options *options, const struct core_pmus *cores)
{
	struct opening *opening = calloc(1, sizeof(*opening));

	if (!opening)
		return refuse(ENOMEM, "out of memory");
	opening->options = options;
	opening->cores = cores;
	opening->count = count;
	opening->own_thread = options->target == PTOP_TARGET_THREAD &&
			      !(options->flags & PTOP_INHERIT) &&
			      (!options->id || options->id == gettid());
	int result = prepare_members(opening, events);

	if (!result)
		result = open_prepared(handle, opening);
	free(opening);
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
