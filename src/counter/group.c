#include "counter/group.h"

#include <errno.h>
#include <stdlib.h>

#include "counter/kernel.h"

#define ANY_LANE (-1)
#define NO_MEMBER (-1)
#define READ_RETRIES 8

/* One descriptor. A leader's siblings follow it in the group's array. */
struct slot {
	int fd;
	short member; /* NO_MEMBER for a helper, whose count nobody asked for */
	short lane;   /* which core PMU of a hybrid CPU */
	short size;   /* of the kernel group that this slot leads; 0 for a sibling */
	uint64_t value, enabled, running;
};

struct member_state {
	enum ptop_status status;
	uint8_t counting_lanes;
	uint8_t failed_lanes;
};

struct group {
	struct slot *slots;
	size_t slot_count;
	size_t member_count;
	int open_error;
	bool failed_to_start; /* so that its standing still proves nothing */
	struct member_state members[];
};

struct opening {
	struct group *group;
	const struct member *members;
	const struct core_pmus *cores;
	struct group_target target;
	short lane;
	int leader; /* index of the slot that leads the kernel group being built, or -1 */
};

static int open_on(const struct group_target *target, const struct perf_event_attr *attr,
		   int leader)
{
	if (target->in_cgroup)
		return kernel_counter_open_cgroup(attr, target->cgroup_fd, target->cpu, leader);
	return kernel_counter_open(attr, target->pid, target->cpu, leader);
}

static int open_slot(struct opening *opening, struct perf_event_attr attr, short member)
{
	struct group *group = opening->group;
	bool leads = opening->leader < 0;
	struct slot *slots = reallocarray(group->slots, group->slot_count + 1, sizeof(*slots));

	if (!slots)
		return ENOMEM;
	group->slots = slots;
	attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = leads; /* x86 leaves disabled siblings out of its check that a group fits */
	attr.pinned = attr.pinned && leads;
	attr.inherit = opening->target.inherit;
	attr.enable_on_exec = leads && opening->target.enable_on_exec;
	int fd = open_on(&opening->target, &attr, leads ? -1 : slots[opening->leader].fd);

	if (fd < 0)
		return -fd;
	if (leads)
		opening->leader = (int)group->slot_count;
	slots[group->slot_count++] = (struct slot){ fd, member, opening->lane, .size = 0 };
	slots[opening->leader].size++;
	return 0;
}

static const struct pmu *core_of_lane(const struct opening *opening)
{
	return opening->lane == ANY_LANE ? NULL : &opening->cores->pmus[opening->lane];
}

static int open_member(struct opening *opening, short index)
{
	const struct member *member = &opening->members[index];
	const struct pmu *core = core_of_lane(opening);
	int leader = opening->leader;
	int error = leader < 0 ? EINVAL : open_slot(opening, member_attr(member, core), index);

	if (error != EINVAL && error != E2BIG)
		return error;
	/* It is the first, or the kernel will not have it with the others: let it lead. */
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
	uint8_t lane_bit = (uint8_t)(opening->lane == ANY_LANE ? 0U : 1U << opening->lane);

	if (!error) {
		state->status = PTOP_EXACT;
		state->counting_lanes |= lane_bit;
		return;
	}
	state->failed_lanes |= lane_bit;
	if (!state->counting_lanes)
		state->status = status_of_open_error(error);
	if (!group->open_error)
		group->open_error = error;
}

/*
 * Where members name a core PMU, the others count only there too, so that no ratio mixes one
 * core type's numerator with another's denominator.
 */
static bool lane_is_wanted(const struct opening *opening, const struct pmu *core)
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

static bool belongs_to_lane(const struct opening *opening, const struct member *member)
{
	const struct pmu *core = core_of_lane(opening);
	bool by_core_type = opening->cores->count > 1 && member->event.class == EVENT_CORE;
	int cpu = opening->target.cpu;

	if (member->status != PTOP_EXACT || by_core_type != (core != NULL))
		return false;
	if (cpu >= 0 && !pmu_covers(core ? core : &member->pmu, cpu))
		return false;
	return !core || (member_on_core(member, core) && lane_is_wanted(opening, core));
}

static void open_lane(struct opening *opening, short lane)
{
	size_t count = opening->group->member_count;

	opening->lane = lane;
	for (unsigned part = 0; part < count; part++) {
		opening->leader = -1;
		for (short i = 0; i < (short)count; i++)
			if (opening->members[i].part == part &&
			    belongs_to_lane(opening, &opening->members[i]))
				record_outcome(opening, i, open_member(opening, i));
	}
}

/* A task's time on a core type where no member counts would look like multiplexing. Time it. */
static void time_empty_lanes(struct opening *opening)
{
	const struct group *group = opening->group;
	unsigned used = 0;

	for (size_t i = 0; i < group->member_count; i++)
		used |= group->members[i].counting_lanes;
	for (short lane = 0; used && lane < (short)opening->cores->count; lane++) {
		struct member cycles = {
			.event.attr = { .size = sizeof(cycles.event.attr),
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.exclude_kernel = 1,
					.exclude_guest = 1 },
		};

		opening->lane = lane;
		opening->leader = -1;
		if (!(used & 1U << lane))
			open_slot(opening, member_attr(&cycles, core_of_lane(opening)), NO_MEMBER);
	}
}

struct group *group_open(const struct member *members, size_t count, const struct core_pmus *cores,
			 struct group_target target)
{
	struct group *group = calloc(1, sizeof(*group) + count * sizeof(group->members[0]));
	struct opening opening = { group, members, cores, target, ANY_LANE, -1 };

	if (!group)
		return NULL;
	group->member_count = count;
	for (size_t i = 0; i < count; i++)
		group->members[i].status =
			members[i].status == PTOP_EXACT ? PTOP_NOT_SUPPORTED : members[i].status;
	open_lane(&opening, ANY_LANE);
	for (short lane = 0; cores->count > 1 && lane < (short)cores->count; lane++)
		open_lane(&opening, lane);
	if (target.cpu < 0)
		time_empty_lanes(&opening);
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

int group_enable(struct group *group, bool enable)
{
	int first_error = 0;

	for (size_t i = 0; i < group->slot_count; i += (size_t)group->slots[i].size) {
		int error = kernel_counter_enable(group->slots[i].fd, enable);

		first_error = first_error ? first_error : error;
	}
	group->failed_to_start = enable && first_error;
	return first_error;
}

/* PTOP_EXACT, or why the reply is of no use. */
static enum ptop_status read_leader(const struct slot *leader, struct kernel_reply *reply)
{
	size_t size =
		offsetof(struct kernel_reply, values) + (size_t)leader->size * sizeof(uint64_t);
	ssize_t length = -ECHILD;

	/* An inherited group fails for a moment while a child is half made. */
	for (int i = 0; i < READ_RETRIES && (length == -ECHILD || length == -EINTR); i++)
		length = kernel_counter_read(leader->fd, reply, size);
	if (length == 0) /* pinned, and there was no counter for it */
		return PTOP_NOT_COUNTED;
	/* Taking a CPU offline dissolves its groups. */
	if (length != (ssize_t)size || reply->count != (uint64_t)leader->size ||
	    reply->enabled < leader->enabled || reply->running < leader->running)
		return PTOP_UNMONITORED;
	return PTOP_EXACT;
}

static enum ptop_status read_kernel_group(struct slot *leader, struct reading *readings,
					  uint64_t *running)
{
	struct kernel_reply reply = { 0 };
	enum ptop_status status = read_leader(leader, &reply);
	uint64_t enabled = reply.enabled - leader->enabled;

	*running = status == PTOP_EXACT ? reply.running - leader->running : 0;
	for (short i = 0; i < leader->size; i++) {
		if (leader[i].member == NO_MEMBER)
			continue;
		struct reading *reading = &readings[leader[i].member];

		reading->status = status_weakest(reading->status, status);
		if (status != PTOP_EXACT)
			continue;
		/* Over core types, counts and running times add up; the enabled time is one. */
		if (reply.values[i] > leader[i].value) {
			reading->raw += reply.values[i] - leader[i].value;
			leader[i].value = reply.values[i];
		}
		reading->running += *running;
		if (enabled > reading->enabled)
			reading->enabled = enabled;
	}
	if (status == PTOP_EXACT) {
		leader->enabled = reply.enabled;
		leader->running = reply.running;
	}
	return status;
}

static void account_other_lanes(const struct member_state *state, const uint64_t *lane_running,
				struct reading *reading)
{
	for (unsigned lane = 0; lane < MAX_CORE_PMUS; lane++) {
		if (state->counting_lanes & 1U << lane || !lane_running[lane])
			continue;
		/* Its partners counted on a core type that lacks it, so any ratio would be wrong.
		 */
		if (state->failed_lanes & 1U << lane)
			reading->status = PTOP_NOT_SUPPORTED;
		reading->running += lane_running[lane];
	}
	/* The lanes are read microseconds apart, which is no multiplexing. */
	if (reading->running >= reading->enabled - reading->enabled / 1000)
		reading->running = reading->enabled;
}

bool group_read(struct group *group, struct reading *readings)
{
	uint64_t lane_running[MAX_CORE_PMUS] = { 0 };
	bool sound = true;

	for (size_t i = 0; i < group->member_count; i++)
		readings[i] = (struct reading){ .status = group->members[i].status };
	for (size_t i = 0; i < group->slot_count; i += (size_t)group->slots[i].size) {
		struct slot *leader = &group->slots[i];
		uint64_t running;

		sound &= read_kernel_group(leader, readings, &running) == PTOP_EXACT;
		if (leader->lane != ANY_LANE && running > lane_running[leader->lane])
			lane_running[leader->lane] = running;
	}
	for (size_t i = 0; i < group->member_count; i++) {
		if (group->members[i].counting_lanes)
			account_other_lanes(&group->members[i], lane_running, &readings[i]);
		if (group->failed_to_start)
			readings[i].status = status_weakest(readings[i].status, PTOP_UNMONITORED);
	}
	return sound && !group->failed_to_start;
}

bool group_is_plain(const struct group *group, int *fds)
{
	if (!group->slot_count || group->slot_count != group->member_count ||
	    (size_t)group->slots[0].size != group->slot_count)
		return false;
	for (size_t i = 0; i < group->slot_count; i++) {
		if (group->slots[i].member != (short)i || group->slots[i].lane != ANY_LANE)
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

size_t group_descriptors(const struct group *group)
{
	return group->slot_count;
}

int group_open_error(const struct group *group)
{
	return group->open_error;
}
