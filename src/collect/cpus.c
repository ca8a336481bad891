#include "collect/cpus.h"

#include "counter/kernel.h"
#include "host/socket.h"
#include "util/clock.h"

struct cpu {
	bool online;
	bool socket_sought, has_socket;
	int socket;
	struct cpu_times times;
	struct target_groups *groups;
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
	cpu->groups = target_groups_open_cpu(set, cpu->times.cpu);
	if (!cpu->groups)
		return;
	cpus->descriptors += cpu->groups->descriptors;
	cpus->openings++;
	if (cpus->paused)
		target_groups_pause_core(cpu->groups, true);
}

void cpus_close(struct cpus *cpus)
{
	vec_each(cpu, &cpus->by_number) {
		close_groups(cpus, cpu);
		cpu->online = false;
	}
	cpus->paused = false;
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

bool cpus_has_groups(const struct cpus *cpus, int number)
{
	return (size_t)number < cpus->by_number.len && cpus->by_number.items[number].groups;
}

static const struct group *group_of(const struct cpus *cpus, int number, size_t index)
{
	return cpus_has_groups(cpus, number) ? cpus->by_number.items[number].groups->items[index]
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

void cpus_pause(struct cpus *cpus, bool paused)
{
	if (paused == cpus->paused)
		return;
	cpus->paused = paused;
	vec_each(cpu, &cpus->by_number)
		if (cpu->groups)
			target_groups_pause_core(cpu->groups, paused);
}

/* One look serves all the CPUs of a socket. */
static void find_socket(struct cpus *cpus, int number)
{
	struct cpuset siblings;
	int socket;

	cpus->by_number.items[number].socket_sought = true;
	if (!socket_of_cpu(kernel_root(), number, &socket, &siblings))
		return;
	for (int i = 0; i < (int)cpus->by_number.len; i++) {
		struct cpu *cpu = &cpus->by_number.items[i];

		if (i != number && !cpuset_has(&siblings, i))
			continue;
		cpu->socket_sought = cpu->has_socket = true;
		cpu->socket = socket;
	}
}

static void read_times(const struct cpu *cpu, const struct cpu_times *now, uint64_t interval_ns,
		       struct reading *readings)
{
	uint64_t user = excess(now->user_ns, cpu->times.user_ns);
	uint64_t system = excess(now->system_ns, cpu->times.system_ns);
	uint64_t all = user + system + excess(now->unused_ns, cpu->times.unused_ns);

	for (int input = INPUT_CPU_TIME; input < INPUT_COUNT; input++)
		readings[input] =
			reading_unknown(input <= INPUT_SYSTEM_TIME || input == INPUT_STEAL_TIME
						? PTOP_UNMONITORED
						: PTOP_NOT_SUPPORTED,
					interval_ns);
	if (!cpu->online || !all)
		return;
	/* /proc/stat counts whole timer ticks, so its times are scaled to fit the interval. */
	double stretch = (double)interval_ns / (double)all;
	uint64_t busy = (uint64_t)((double)(user + system) * stretch + 0.5);

	user = (uint64_t)((double)user * stretch);
	readings[INPUT_USER_TIME] = reading_whole(user, interval_ns);
	readings[INPUT_SYSTEM_TIME] = reading_whole(busy - user, interval_ns);
	readings[INPUT_CPU_TIME] = reading_whole(busy, interval_ns);
	readings[INPUT_STEAL_TIME] = reading_whole(
		(uint64_t)((double)excess(now->steal_ns, cpu->times.steal_ns) * stretch),
		interval_ns);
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
		if (!cpu->socket_sought)
			find_socket(cpus, number);
		const struct cpu_times *times = &load->cpus.items[next++];
		struct sample sample = { ROW_CPU, (uint64_t)number,
					 core_pmus_type_of(cpus->set->cores, number),
					 .has_socket = cpu->has_socket, .socket = cpu->socket };
		struct reading *readings = tick_add_sample(tick, sample);

		read_times(cpu, times, interval_ns, readings);
		if (!cpu->groups) {
			counter_set_unknown(cpus->set, PTOP_UNMONITORED, interval_ns,
					    readings + INPUT_COUNT);
		} else if (!target_groups_read(cpu->groups, readings + INPUT_COUNT)) {
			cpus->broke = true;
			close_groups(cpus, cpu);
		}
		cpu->online = true;
		cpu->times = *times;
		open_groups(cpus, cpu);
	}
}
