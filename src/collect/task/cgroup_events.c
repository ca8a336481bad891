#include "collect/task/cgroup_events.h"

#include <fcntl.h>
#include <unistd.h>

#include "collect/split.h"
#include "util/clock.h"

struct cgroup_cpu {
	int cpu;
	struct target_groups *groups;
	struct group *clock; /* only where the hierarchy keeps no CPU time */
};

struct cgroup_counters {
	VEC(struct cgroup_cpu) cpus;
	uint64_t cpu_ns;
	bool has_cpu_time;
};

static void close_groups(struct cgroup_events *events, struct cgroup_counters *counters)
{
	vec_each(cpu, &counters->cpus) {
		events->descriptors -= cpu->groups->descriptors + (cpu->clock != NULL);
		target_groups_close(cpu->groups);
		group_close(cpu->clock);
	}
	vec_free(&counters->cpus);
}

static void forget(struct cgroup_events *events, struct cgroup *cgroup)
{
	if (cgroup->counters)
		close_groups(events, cgroup->counters);
	free(cgroup->counters);
	cgroup->counters = NULL;
}

void cgroup_events_close(struct cgroup_events *events, struct cgroups *cgroups)
{
	for (struct cgroup *cgroup = cgroups->all; cgroup; cgroup = cgroup->hh.next)
		forget(events, cgroup);
	counter_set_done(&events->set);
}

static void prepare(struct cgroup_events *events, const struct counter_set *tasks)
{
	struct event clock;
	struct error error;

	counter_set_init_for(&events->set, tasks->plan, SCOPE_CPU, SCOPE_BIT(SCOPE_TASK),
			     tasks->cores);
	for (size_t i = 0; i < tasks->plan->counters.len; i++)
		if (tasks->members[i].status == PTOP_UNRELIABLE)
			counter_set_distrust(&events->set, i);
	split_groups(&events->set, tasks->plan->groups.len);
	event_parse(&clock, "cpu-clock", &error);
	member_prepare(&events->clock, &clock, SCOPE_CPU, tasks->cores);
}

static void open_groups(struct cgroup_events *events, const struct cgroups *cgroups,
			const struct cgroup *cgroup, const struct load *load, size_t budget)
{
	struct cgroup_counters *counters = cgroup->counters;
	/* The idle task lives in the root, whose clock therefore never stops. */
	bool with_clock =
		!counters->has_cpu_time && cgroup->parent_id && events->clock.status == PTOP_EXACT;
	size_t needed = (events->set.descriptors + with_clock) * load->cpus.len;

	if (counters->cpus.len || !needed || events->descriptors + needed > budget ||
	    cgroups->mount.kind > CGROUP_V2)
		return;
	char *path = xasprintf("%s%s", cgroups->mount.directory, cgroup->below);
	int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	free(path);
	for (size_t i = 0; directory >= 0 && i < load->cpus.len; i++) {
		struct group_target target = { .pid = ANY_TASK,
					       .cpu = load->cpus.items[i].cpu,
					       .in_cgroup = true,
					       .cgroup_fd = directory };
		struct cgroup_cpu cpu = {
			target.cpu, target_groups_open(&events->set, target),
			with_clock ? group_open(&events->clock, 1, events->set.cores, target) : NULL
		};

		events->descriptors += cpu.groups->descriptors + (cpu.clock != NULL);
		*vec_push(&counters->cpus) = cpu;
	}
	if (directory >= 0)
		close(directory);
}

static struct reading *add_sample(const struct cgroup *cgroup, size_t core_index, struct tick *tick)
{
	return tick_add_sample(
		tick, (struct sample){ ROW_CGROUP, cgroup->id, .core_index = (uint8_t)core_index });
}

static bool follows_cpus(const struct cgroup_counters *counters, const struct load *load)
{
	for (size_t i = 0; i < counters->cpus.len && i < load->cpus.len; i++)
		if (counters->cpus.items[i].cpu != load->cpus.items[i].cpu)
			return false;
	return counters->cpus.len == load->cpus.len;
}

/* A sample for each CPU, since each is scaled by its own times. False if any count is missing. */
static bool sample_cpus(struct cgroup_events *events, const struct cgroup *cgroup,
			const struct load *load, struct tick *tick)
{
	struct cgroup_counters *counters = cgroup->counters;
	bool sound = follows_cpus(counters, load);

	vec_each(cpu, &counters->cpus) {
		struct reading time;
		struct reading *own =
			add_sample(cgroup, core_pmus_index_of(events->set.cores, cpu->cpu), tick);

		sound &= target_groups_read(cpu->groups, own + INPUT_COUNT);
		if (cpu->clock && group_read(cpu->clock, &time))
			own[INPUT_CPU_TIME] = time;
	}
	if (!sound)
		close_groups(events, counters);
	return sound;
}

static struct reading machine_busy_time(const struct tick *tick)
{
	struct reading busy = { 0 };

	for (size_t i = 0; i < tick->samples.len && tick->samples.items[i].kind == ROW_CPU; i++)
		reading_add(&busy, &tick_readings(tick, i)[INPUT_CPU_TIME]);
	return busy;
}

static void sample(struct cgroup_events *events, const struct cgroups *cgroups,
		   struct cgroup *cgroup, const struct load *load, struct tick *tick)
{
	if (!cgroup->counters)
		cgroup->counters = xcalloc(1, sizeof(*cgroup->counters));
	struct cgroup_counters *counters = cgroup->counters;
	struct reading time = reading_unknown(PTOP_UNMONITORED, 0);
	uint64_t before = counters->cpu_ns;
	bool had_time = counters->has_cpu_time;
	bool has_clock = counters->cpus.len && counters->cpus.items[0].clock;

	counters->has_cpu_time =
		cgroup_read_cpu_time(&cgroups->mount, cgroup->below, &counters->cpu_ns);
	if (had_time && counters->has_cpu_time)
		time = reading_whole(excess(counters->cpu_ns, before),
				     excess(counters->cpu_ns, before));
	else if (!cgroup->parent_id && !*cgroups->mount.top)
		time = machine_busy_time(tick);
	else if (has_clock)
		time = reading_whole(0, 0);
	bool counted = sample_cpus(events, cgroup, load, tick);
	struct reading *own = add_sample(cgroup, 0, tick);

	for (int input = INPUT_CPU_TIME; input < INPUT_COUNT; input++)
		own[input] =
			input == INPUT_CPU_TIME ? time : reading_unknown(PTOP_NOT_SUPPORTED, 0);
	if (!counted)
		counter_set_unknown(&events->set,
				    cgroups->mount.kind > CGROUP_V2 ? PTOP_NOT_SUPPORTED
								    : PTOP_UNMONITORED,
				    time.raw, own + INPUT_COUNT);
}

void cgroup_events_tick(struct cgroup_events *events, struct cgroups *cgroups,
			const struct counter_set *tasks, const struct load *load, size_t budget,
			struct tick *tick)
{
	if (!cgroups->wants->cgroups) {
		cgroup_events_close(events, cgroups);
		return;
	}
	if (!events->set.members)
		prepare(events, tasks);
	cgroups_walk(cgroups);
	for (struct cgroup *cgroup = cgroups->all; cgroup; cgroup = cgroup->hh.next)
		sample(events, cgroups, cgroup, load, tick);
	/* Groups open after all reads, so that all have one interval. Parents come first. */
	for (struct cgroup *cgroup = cgroups->all; cgroup; cgroup = cgroup->hh.next) {
		if (cgroup->exists)
			open_groups(events, cgroups, cgroup, load, budget);
		else
			forget(events, cgroup);
	}
	tick->summary.cgroups_hold_descendants = true;
	cgroups_report(cgroups, tick);
}
