#include "counter/group.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "counter/kernel.h"
#include "util/clock.h"

#define ANY_CORE_TYPE (-1)
#define NO_MEMBER (-1)

/* One descriptor. A leader's siblings follow it in the group's array. */
struct slot {
	int fd;
	short member;    /* NO_MEMBER for a helper, whose count nobody asked for */
	short core_type; /* which core PMU of a hybrid CPU */
	short size;      /* of the kernel group that this slot leads; 0 for a sibling */
	bool topdown; /* one of the counts that Intel derives from `slots` and a shared register */
	bool of_instance; /* it is on one of the PMUs that its member adds up */
	/*
	 * A cgroup's enabled time can grow on a CPU where it does not run. Software events never
	 * wait for a counter, so a leader of only those takes its running time for both.
	 */
	bool ignores_enabled;
	uint64_t value, enabled, running;
};

struct member_state {
	enum ptop_status status;
	uint8_t counting_types;
	uint8_t failed_types;
	uint16_t instances;
};

struct group {
	struct slot *slots;
	size_t slot_count;
	size_t member_count;
	size_t core_types;
	int open_error;
	bool in_cgroup;
	bool failed_to_start; /* If so, a count that stays the same does not mean idle. */
	struct member_state members[];
};

struct opening {
	struct group *group;
	const struct member *members;
	const struct core_pmus *cores;
	struct group_target target;
	short core_type;
	const struct pmu *core; /* of that type, or an instance of `prefix`; else NULL */
	const char *prefix;
	int leader; /* index of the slot that leads the kernel group being built, or -1 */
};

static int open_slot(struct opening *opening, struct perf_event_attr attr, short member)
{
	struct group *group = opening->group;
	const struct group_target *target = &opening->target;
	bool leads = opening->leader < 0;
	struct slot *slots = reallocarray(group->slots, group->slot_count + 1, sizeof(*slots));

	if (!slots)
		return ENOMEM;
	group->slots = slots;
	attr.read_format = GROUP_READ_FORMAT;
	attr.disabled = leads; /* x86 leaves disabled siblings out of its check that a group fits */
	attr.pinned = attr.pinned && leads;
	attr.exclusive = attr.exclusive && leads;
	attr.inherit = target->inherit;
	attr.enable_on_exec = leads && target->enable_on_exec;
	int leader = leads ? -1 : slots[opening->leader].fd;
	int fd = target->in_cgroup
			 ? kernel_counter_open_cgroup(&attr, target->cgroup_fd, target->cpu, leader)
			 : kernel_counter_open(&attr, target->pid, target->cpu, leader);

	if (member != NO_MEMBER)
		fd = member_apply_filter(&opening->members[member], fd);
	if (fd < 0)
		return -fd;
	if (leads)
		opening->leader = (int)group->slot_count;
	slots[group->slot_count++] = (struct slot){ fd, member, opening->core_type, .size = 0 };
	struct slot *first = &slots[opening->leader];

	first->size++;
	first->ignores_enabled =
		(leads ? target->in_cgroup : first->ignores_enabled) &&
		(attr.type == PERF_TYPE_SOFTWARE || attr.type == PERF_TYPE_TRACEPOINT);
	return 0;
}

static int open_member(struct opening *opening, short index)
{
	const struct member *member = &opening->members[index];
	const struct pmu *core = opening->core;
	int leader = opening->leader;
	int error = leader < 0 ? EINVAL : open_slot(opening, member_attr(member, core), index);

	if (error != EINVAL && error != E2BIG)
		return error;
	/* The member leads a new group if it is the first, or if the kernel refused it. */
	opening->leader = -1;
	error = member_needs_slots(member)
			? open_slot(opening, member_slots_attr(member, core), NO_MEMBER)
			: 0;
	if (!error)
		error = open_slot(opening, member_attr(member, core), index);
	if (opening->leader < 0)
		opening->leader = leader;
	return error;
}

static void record_outcome(struct opening *opening, short index, int error)
{
	struct group *group = opening->group;
	struct member_state *state = &group->members[index];
	uint8_t type_bit =
		(uint8_t)(opening->core_type == ANY_CORE_TYPE ? 0U : 1U << opening->core_type);

	if (!error) {
		group->slots[group->slot_count - 1].topdown =
			member_is_topdown_metric(&opening->members[index], opening->core);
		state->status = PTOP_EXACT;
		state->counting_types |= type_bit;
		return;
	}
	state->failed_types |= type_bit;
	if (!state->counting_types)
		state->status = status_of_open_error(error);
	if (!group->open_error)
		group->open_error = error;
}

/*
 * Where members name a core PMU, the others count only there too, so that no ratio mixes one
 * core type's numerator with another's denominator.
 */
static bool core_type_is_wanted(const struct opening *opening, const struct pmu *core)
{
	bool any_named = false;

	for (size_t i = 0; i < opening->group->member_count; i++) {
		const struct member *member = &opening->members[i];

		if (member->event.class != EVENT_CORE || !*member->event.pmu ||
		    member->status != PTOP_EXACT)
			continue;
		if (member_on_core(member, core))
			return true;
		any_named = true;
	}
	return !any_named;
}

static bool belongs_to_core_type(const struct opening *opening, const struct member *member)
{
	const struct pmu *core = opening->core;
	bool by_core_type = opening->cores->count > 1 && member->event.class == EVENT_CORE;
	int cpu = opening->target.cpu;

	if (member->status != PTOP_EXACT || member->pmu.instances || by_core_type != (core != NULL))
		return false;
	if (cpu >= 0 && !pmu_covers(core ? core : &member->pmu, cpu))
		return false;
	return !core || (pmu_has_cpus(core) && member_on_core(member, core) &&
			 core_type_is_wanted(opening, core));
}

/* The member is meant for every core type, and this one has no code for it. */
static bool is_lacked(const struct opening *opening, const struct member *member)
{
	return !*member->event.pmu && !member_on_core(member, opening->core) &&
	       core_type_is_wanted(opening, opening->core);
}

/* The order in which a part's members open. Top-down metrics need `slots` to lead their group. */
enum rank {
	RANK_SLOTS,
	RANK_TOPDOWN_METRIC,
	RANK_OTHER,
	RANK_COUNT
};

static enum rank rank_of(const struct member *member, const struct pmu *core)
{
	if (member_is_slots(member, core))
		return RANK_SLOTS;
	return member_is_topdown_metric(member, core) ? RANK_TOPDOWN_METRIC : RANK_OTHER;
}

static void open_core_type(struct opening *opening, short core_type)
{
	size_t count = opening->group->member_count;

	opening->core_type = core_type;
	opening->core = core_type == ANY_CORE_TYPE ? NULL : &opening->cores->pmus[core_type];
	for (unsigned part = 0; part < count; part++) {
		opening->leader = -1;
		for (enum rank rank = RANK_SLOTS; rank < RANK_COUNT; rank++) {
			for (short i = 0; i < (short)count; i++) {
				const struct member *member = &opening->members[i];

				if (member->parts[core_type == ANY_CORE_TYPE ? 0 : core_type] ==
					    part &&
				    belongs_to_core_type(opening, member) &&
				    rank_of(member, opening->core) == rank)
					record_outcome(opening, i, open_member(opening, i));
			}
		}
	}
	for (size_t i = 0; core_type != ANY_CORE_TYPE && i < opening->group->member_count; i++)
		if (is_lacked(opening, &opening->members[i]))
			opening->group->members[i].failed_types |= (uint8_t)(1U << core_type);
}

static bool sums_instances(const struct member *member, const char *prefix)
{
	return member->status == PTOP_EXACT && member->pmu.instances &&
	       !strcmp(member->pmu.name, prefix);
}

static void open_instance(const struct pmu *instance, void *context)
{
	struct opening *opening = context;
	struct group *group = opening->group;

	if (opening->target.cpu >= 0 && !pmu_covers(instance, opening->target.cpu))
		return;
	opening->core = instance;
	opening->leader = -1;
	for (short i = 0; i < (short)group->member_count; i++) {
		struct member_state *state = &group->members[i];

		if (!sums_instances(&opening->members[i], opening->prefix) || state->failed_types)
			continue;
		int error = open_member(opening, i);

		record_outcome(opening, i, error);
		/* A sum that lacks an instance is unknown. */
		state->failed_types = error != 0;
		if (error)
			continue;
		group->slots[group->slot_count - 1].of_instance = true;
		state->instances++;
	}
}

/* Members that name the same prefix share a kernel group on each of its PMUs. */
static void open_instances(struct opening *opening)
{
	const struct member *members = opening->members;

	opening->core_type = ANY_CORE_TYPE;
	for (size_t i = 0; i < opening->group->member_count; i++) {
		size_t first = 0;

		opening->prefix = members[i].pmu.name;
		while (first <= i && !sums_instances(&members[first], opening->prefix))
			first++;
		if (first == i &&
		    (opening->target.cpu < 0 || pmu_covers(&members[i].pmu, opening->target.cpu)))
			pmu_each_instance(kernel_root(), opening->prefix, open_instance, opening);
	}
}

struct group *group_open(const struct member *members, size_t count, const struct core_pmus *cores,
			 struct group_target target)
{
	struct group *group = calloc(1, sizeof(*group) + count * sizeof(group->members[0]));
	struct opening opening = { group, members, cores, .target = target };

	if (!group)
		return NULL;
	group->member_count = count;
	group->in_cgroup = target.in_cgroup;
	group->core_types = target_core_types(target, cores);
	for (size_t i = 0; i < count; i++)
		group->members[i].status =
			members[i].status == PTOP_EXACT ? PTOP_NOT_SUPPORTED : members[i].status;
	open_core_type(&opening, ANY_CORE_TYPE);
	for (short core_type = 0; cores->count > 1 && core_type < (short)cores->count; core_type++)
		open_core_type(&opening, core_type);
	open_instances(&opening);
	if (!target.enable_on_exec && !target.stopped)
		group_enable(group, true);
	return group;
}

void group_close(struct group *group)
{
	if (!group)
		return;
	for (size_t i = group->slot_count; i--;)
		kernel_counter_close(group->slots[i].fd);
	free(group->slots);
	free(group);
}

/* PTOP_EXACT, or why the reply is of no use. */
static enum ptop_status read_leader(const struct slot *leader, struct kernel_reply *reply)
{
	size_t size =
		offsetof(struct kernel_reply, values) + (size_t)leader->size * sizeof(uint64_t);
	ssize_t length = counter_read_with_retries(leader->fd, reply, size);

	if (length == 0) /* pinned, and there was no counter for it */
		return PTOP_NOT_COUNTED;
	/* Taking a CPU offline dissolves its groups. */
	if (length != (ssize_t)size || reply->count != (uint64_t)leader->size ||
	    reply->enabled < leader->enabled || reply->running < leader->running)
		return PTOP_UNMONITORED;
	return PTOP_EXACT;
}

/*
 * When a CPU's last cgroup event closes, the kernel can leave the running cgroup's time going. The
 * next event to start there then gains all the time since, which may be the machine's uptime.
 */
static void count_from_now(struct slot *leader)
{
	struct kernel_reply reply = { 0 };

	if (read_leader(leader, &reply) != PTOP_EXACT)
		return;
	for (short i = 0; i < leader->size; i++)
		leader[i].value = reply.values[i];
	leader->enabled = reply.enabled;
	leader->running = reply.running;
}

int group_enable(struct group *group, bool enable)
{
	int first_error = 0;

	for (size_t i = 0; i < group->slot_count; i += (size_t)group->slots[i].size) {
		int error = kernel_counter_enable(group->slots[i].fd, enable);

		if (enable && group->in_cgroup)
			count_from_now(&group->slots[i]);
		first_error = first_error ? first_error : error;
	}
	group->failed_to_start = enable && first_error;
	return first_error;
}

static enum ptop_status read_kernel_group(struct slot *leader, struct reading *readings)
{
	struct kernel_reply reply = { 0 };
	enum ptop_status status = read_leader(leader, &reply);
	uint64_t running = reply.running - leader->running;
	uint64_t enabled = leader->ignores_enabled ? running : reply.enabled - leader->enabled;

	for (short i = 0; i < leader->size; i++) {
		if (leader[i].member == NO_MEMBER)
			continue;
		struct reading *reading = &readings[leader[i].member];

		reading->status = status_weakest(reading->status, status);
		if (status != PTOP_EXACT)
			continue;
		if (reply.values[i] > leader[i].value) {
			reading->raw += reply.values[i] - leader[i].value;
			leader[i].value = reply.values[i];
		}
		reading->running += running;
		reading->enabled = (leader[i].of_instance ? reading->enabled : 0) + enabled;
	}
	if (status == PTOP_EXACT) {
		leader->enabled = reply.enabled;
		leader->running = reply.running;
	}
	return status;
}

/* With a stride of 0, all core types are added up in one row. */
static bool read_rows(struct group *group, struct reading *readings, size_t stride)
{
	bool sound = !group->failed_to_start;

	for (size_t type = group->core_types; type--;)
		for (size_t i = 0; i < group->member_count; i++)
			readings[type * stride + i] =
				(struct reading){ .status = type ? PTOP_EXACT
								 : group->members[i].status };
	for (size_t i = 0; i < group->slot_count; i += (size_t)group->slots[i].size) {
		struct slot *leader = &group->slots[i];
		size_t row = group->core_types > 1 && leader->core_type > 0
				     ? (size_t)leader->core_type
				     : 0;

		sound &= read_kernel_group(leader, &readings[row * stride]) == PTOP_EXACT;
	}
	/* Instances count side by side, so their counts add up and their times do not. */
	for (size_t i = 0; i < group->member_count; i++) {
		if (group->members[i].instances < 2)
			continue;
		readings[i].enabled /= group->members[i].instances;
		readings[i].running /= group->members[i].instances;
	}
	for (size_t i = 0; group->failed_to_start && i < group->member_count; i++)
		readings[i].status = status_weakest(readings[i].status, PTOP_UNMONITORED);
	return sound;
}

bool group_read(struct group *group, struct reading *readings)
{
	return read_rows(group, readings, 0);
}

/*
 * Each core type's group is enabled for all of the thread's time, wherever it ran. This gives each
 * of one member's readings the time on its own core type instead.
 */
static void divide_enabled_time(const struct member_state *state, size_t core_types,
				const struct core_shares *shares, struct reading *readings,
				size_t stride)
{
	uint64_t enabled = UINT64_MAX, explained = 0, waited[MAX_CORE_PMUS] = { 0 }, all_waited = 0;

	/* The groups are read in turn, so the least enabled time overstates waiting least. */
	for (size_t type = 0; type < core_types; type++)
		if (state->counting_types & 1U << type &&
		    readings[type * stride].status == PTOP_EXACT)
			enabled = MIN(enabled, readings[type * stride].enabled);
	if (enabled == UINT64_MAX)
		return;
	for (size_t type = 0; type < core_types; type++) {
		struct reading *reading = &readings[type * stride];
		uint64_t resident = shares->known ? count_round((long double)enabled *
								(long double)shares->of_type[type])
						  : 0;

		if (state->counting_types & 1U << type)
			all_waited += waited[type] = excess(resident, reading->running);
		else if (!(state->failed_types & 1U << type))
			reading->running = resident; /* another type's event is truly zero here */
		else if (resident)
			reading->status = PTOP_NOT_SUPPORTED;
		reading->enabled = state->counting_types & 1U << type ? reading->running : resident;
		explained += reading->enabled;
	}
	uint64_t unexplained = excess(enabled, explained);

	/* The reads are microseconds apart, and a difference of that size is no multiplexing. */
	if (unexplained <= enabled / 1000)
		return;
	if (!all_waited)
		readings->unwatched = unexplained;
	for (size_t type = 0; all_waited && type < core_types; type++)
		if (waited[type] > enabled / 1000 || readings[type * stride].running)
			readings[type * stride].enabled +=
				count_round((long double)unexplained * (long double)waited[type] /
					    (long double)all_waited);
}

bool group_read_by_core_type(struct group *group, const struct core_shares *shares,
			     struct reading *readings, size_t stride)
{
	bool sound = read_rows(group, readings, stride);

	for (size_t i = 0; group->core_types > 1 && i < group->member_count; i++)
		divide_enabled_time(&group->members[i], group->core_types, shares, &readings[i],
				    stride);
	return sound;
}

bool group_is_plain(const struct group *group, int *fds)
{
	if (!group->slot_count || group->slot_count != group->member_count ||
	    (size_t)group->slots[0].size != group->slot_count)
		return false;
	for (size_t i = 0; i < group->slot_count; i++) {
		if (group->slots[i].member != (short)i ||
		    group->slots[i].core_type != ANY_CORE_TYPE)
			return false;
		fds[i] = group->slots[i].fd;
	}
	return true;
}

int group_descriptor_of(const struct group *group, size_t member)
{
	for (size_t i = 0; i < group->slot_count; i++)
		if (group->slots[i].member == (short)member)
			return group->slots[i].fd;
	return -1;
}

bool group_updates_together(const struct group *group, size_t earlier, size_t member)
{
	for (size_t first = 0; first < group->slot_count;
	     first += (size_t)group->slots[first].size) {
		const struct slot *leader = &group->slots[first];
		bool has_metric = false;
		int found = 0;

		for (const struct slot *slot = leader; slot < leader + leader->size; slot++) {
			has_metric |= slot->topdown;
			/* The leader of a top-down metric is `slots`. */
			found += (slot->topdown || slot == leader) &&
				 (slot->member == (short)earlier || slot->member == (short)member);
		}
		if (has_metric && found == 2)
			return true;
	}
	return false;
}

size_t group_descriptors(const struct group *group)
{
	return group->slot_count;
}

int group_open_error(const struct group *group)
{
	return group->open_error;
}
