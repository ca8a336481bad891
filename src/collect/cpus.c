#include "collect/cpus.h"

#include <errno.h>

#include "util/clock.h"

/* A lower bound on how long something was on, however long ptop itself was held up. */
struct stopwatch {
	uint64_t elapsed, since;
};

struct cpu {
	bool online;
	struct cpu_times times;
	struct target_groups *groups;
	uint64_t read_at;
	struct stopwatch core_on;
};

static struct cpu *cpu_numbered(struct cpus *cpus, int number)
{
	size_t missing = excess((uint64_t)number + 1, cpus->by_number.len);

	if (missing)
		vec_extend(&cpus->by_number, missing);
	return &cpus->by_number.items[number];
}

static void close_groups(struct cpus *cpus, struct cpu *cpu)
{
	if (!cpu->groups)
		return;
	cpus->descriptors -= cpu->groups->descriptors;
	cpus->openings++;
	target_groups_close(cpu->groups);
	cpu->groups = NULL;
}

static void open_groups(struct cpus *cpus, struct cpu *cpu)
{
	const struct counter_set *set = cpus->set;

	if (cpu->groups || !set->descriptors || cpus->descriptors + set->descriptors > cpus->budget)
		return;
	cpu->groups =
		target_groups_open(set, (struct group_target){ .pid = -1, .cpu = cpu->times.cpu });
	cpus->descriptors += cpu->groups->descriptors;
	cpus->openings++;
	if (cpus->resting)
		target_groups_enable_core(cpu->groups, set, false);
	cpu->read_at = counter_clock_ns();
	cpu->core_on = (struct stopwatch){ 0, cpu->read_at };
	/* A core type may lack every event. Any other failure may pass, and is tried again. */
	if (cpu->groups->error && !cpu->groups->descriptors &&
	    (set->cores->count < 2 || cpu->groups->error != ENOENT))
		close_groups(cpus, cpu);
}

void cpus_close(struct cpus *cpus)
{
	vec_each(cpu, &cpus->by_number) {
		close_groups(cpus, cpu);
		cpu->online = false;
	}
	cpus->resting = cpus->took_turns = false;
}

void cpus_open(struct cpus *cpus, const struct counter_set *set, const struct load *load,
	       size_t budget)
{
	cpus_close(cpus);
	cpus->set = set;
	cpus->budget = budget;
	vec_each(times, &load->cpus) {
		struct cpu *cpu = cpu_numbered(cpus, times->cpu);

		cpu->online = true;
		cpu->times = *times;
		open_groups(cpus, cpu);
	}
}

void cpus_done(struct cpus *cpus)
{
	cpus_close(cpus);
	vec_free(&cpus->by_number);
}

size_t cpus_online(const struct cpus *cpus)
{
	size_t count = 0;

	vec_each(cpu, &cpus->by_number)
		count += cpu->online;
	return count;
}

bool cpus_is_watched(const struct cpus *cpus, int number)
{
	return (size_t)number < cpus->by_number.len && cpus->by_number.items[number].groups;
}

static const struct group *group_of(const struct cpus *cpus, int number, size_t index)
{
	return cpus_is_watched(cpus, number) ? cpus->by_number.items[number].groups->items[index]
					     : NULL;
}

int cpus_descriptor(const struct cpus *cpus, int number, size_t counter)
{
	const struct plan *plan = cpus->set->plan;
	size_t index = plan->counters.items[counter].group;
	const struct group *group = group_of(cpus, number, index);

	return group ? group_descriptor_of(group, counter - plan->groups.items[index].first) : -1;
}

bool cpus_updated_with_previous(const struct cpus *cpus, int number, size_t counter)
{
	const struct plan *plan = cpus->set->plan;
	size_t index = plan->counters.items[counter].group;
	size_t member = counter - plan->groups.items[index].first;
	const struct group *group = group_of(cpus, number, index);

	return group && member && group_updates_together(group, member - 1, member);
}

void cpus_rest(struct cpus *cpus, bool resting)
{
	if (resting == cpus->resting)
		return;
	cpus->resting = resting;
	cpus->took_turns = true;
	vec_each(cpu, &cpus->by_number) {
		if (!cpu->groups)
			continue;
		if (resting)
			cpu->core_on.elapsed += counter_clock_ns() - cpu->core_on.since;
		target_groups_enable_core(cpu->groups, cpus->set, !resting);
		cpu->core_on.since = counter_clock_ns();
	}
}

static void read_times(const struct cpu *cpu, const struct cpu_times *now, uint64_t interval_ns,
		       struct reading *readings)
{
	uint64_t user = excess(now->user_ns, cpu->times.user_ns);
	uint64_t system = excess(now->system_ns, cpu->times.system_ns);
	uint64_t all = user + system + excess(now->unused_ns, cpu->times.unused_ns);

	for (int input = INPUT_CPU_TIME; input < INPUT_COUNT; input++)
		readings[input] = reading_unknown(input < FIRST_SUMMED_INPUT ? PTOP_UNMONITORED
									     : PTOP_NOT_SUPPORTED,
						  interval_ns);
	if (!cpu->online || !all)
		return;
	/* The kernel's figures are whole ticks, so only their shares fit the interval. */
	double stretch = (double)interval_ns / (double)all;
	uint64_t busy = (uint64_t)((double)(user + system) * stretch + 0.5);

	user = (uint64_t)((double)user * stretch);
	readings[INPUT_USER_TIME] = reading_whole(user, interval_ns);
	readings[INPUT_SYSTEM_TIME] = reading_whole(busy - user, interval_ns);
	readings[INPUT_CPU_TIME] = reading_whole(busy, interval_ns);
}

/* Groups freeze when their CPU goes offline, and stay frozen when it returns. */
static bool mark_if_frozen(struct reading *reading, uint64_t on_ns)
{
	uint64_t missed = excess(on_ns, reading->enabled);

	if (reading->status != PTOP_EXACT || missed <= NS_PER_MS + on_ns / 100)
		return false;
	reading->unwatched += missed;
	return true;
}

static void read_counters(struct cpus *cpus, struct cpu *cpu, uint64_t interval_ns,
			  struct reading *readings)
{
	const struct plan *plan = cpus->set->plan;
	uint64_t before = counter_clock_ns();
	uint64_t span = before - cpu->read_at;
	uint64_t core_on = cpu->core_on.elapsed + (cpus->resting ? 0 : before - cpu->core_on.since);
	bool sound = target_groups_read(cpu->groups, cpus->set, readings);

	if (cpu->groups->error)
		counter_set_mark_unsupported(cpus->set, interval_ns, readings);
	cpu->read_at = counter_clock_ns();
	cpu->core_on = (struct stopwatch){ 0, cpu->read_at };
	for (size_t i = 0; i < plan->counters.len; i++) {
		struct reading *reading = &readings[i];
		bool took_turns =
			cpus->took_turns &&
			counter_set_group_uses_core(cpus->set, plan->counters.items[i].group);

		if (mark_if_frozen(reading, took_turns ? core_on : span))
			sound = false;
		else if (took_turns && reading->status == PTOP_EXACT && span > reading->enabled)
			reading->enabled = span; /* the kernel's clock stood still between turns */
		else if (reading->status == PTOP_UNMONITORED)
			reading->unwatched = interval_ns;
	}
	cpus->broke |= !sound;
	if (!sound)
		close_groups(cpus, cpu);
}

void cpus_tick(struct cpus *cpus, const struct load *load, struct tick *tick)
{
	uint64_t interval_ns = tick->summary.interval_ns;
	size_t next = 0;

	cpus->broke = false;
	if (load->cpus.len)
		cpu_numbered(cpus, load->cpus.items[load->cpus.len - 1].cpu);
	for (int number = 0; number < (int)cpus->by_number.len; number++) {
		struct cpu *cpu = &cpus->by_number.items[number];

		if (next == load->cpus.len || load->cpus.items[next].cpu != number) {
			close_groups(cpus, cpu);
			cpu->online = false;
			continue;
		}
		const struct cpu_times *times = &load->cpus.items[next++];
		struct sample sample = { ROW_CPU, (uint64_t)number,
					 core_pmus_type_of(cpus->set->cores, number) };
		struct reading *readings = tick_add_sample(tick, sample);

		read_times(cpu, times, interval_ns, readings);
		if (cpu->groups)
			read_counters(cpus, cpu, interval_ns, readings + INPUT_COUNT);
		else
			counter_set_unknown(cpus->set, PTOP_UNMONITORED, interval_ns,
					    readings + INPUT_COUNT);
		cpu->online = true;
		cpu->times = *times;
		open_groups(cpus, cpu);
	}
	cpus->took_turns = cpus->resting;
}
