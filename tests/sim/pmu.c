#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "counter/kernel.h"
#include "host/proc.h"
#include "sim.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

#define SCENARIO_SIZE 16384
#define INTEL_SLOTS 0x400
#define GROUP_FORMAT \
	(PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct counter {
	int fd, leader;
	pid_t pid;
	int cpu;
	uint32_t type, core_type, pmu_type;
	uint64_t config, read_format;
	bool takes_counter, on, pinned, excludes_guests, dissolved;
	uint64_t turn; /* a thread's groups get counters in this order */
	char who[32];
	uint64_t target_time;
	long sleeps; /* how often the program had slept when target_time was taken */
	long double value, enabled, running;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sim_scenario scenario;
static VEC(struct counter) counters;
static bool manual;
static uint64_t manual_time;
static uint64_t rotation_clock, turns;
static int reads;

static struct counter *find(int fd)
{
	vec_each(counter, &counters)
		if (counter->fd == fd)
			return counter;
	return NULL;
}

static const struct sim_core *find_core(uint32_t type)
{
	for (int i = 0; i < scenario.core_count; i++)
		if (scenario.cores[i].type == type)
			return &scenario.cores[i];
	return NULL;
}

static uint64_t read_target_time(struct counter *counter)
{
	uint64_t time = counter->target_time, delay;

	if (manual)
		return manual_time;
	if (counter->pid < 0)
		return counter_clock_ns();
	proc_read_schedstat(counter->pid, counter->pid, &time, &delay);
	if (counter->pid == gettid())
		time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	char name[32];

	if (file_read_text(name, sizeof(name), "/proc/%d/comm", counter->pid))
		text_copy(counter->who, sizeof(counter->who), name);
	return MAX(time, counter->target_time);
}

/*
 * A real read takes a microsecond. A simulated one reads files, and on a busy machine the target
 * can run for a long time between two of them. So until the program next sleeps, a task's groups
 * take over the time that one of them has seen, provided that it is at least `earliest`.
 */
static void update_target_time(struct counter *counter, uint64_t earliest)
{
	uint64_t time = read_target_time(counter), seen = 0;
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	if (!manual && counter->pid > 0 && counter->pid != gettid())
		vec_each(other, &counters)
			if (other->pid == counter->pid && other->sleeps == usage.ru_nvcsw)
				seen = MAX(seen, other->target_time);
	counter->target_time = seen && seen >= earliest ? seen : time;
	counter->sleeps = usage.ru_nvcsw;
}

static int counters_of(uint32_t core_type)
{
	const struct sim_core *core = find_core(core_type);

	return core && core->counters ? core->counters : scenario.counters;
}

/* A disabled sibling takes no counter. */
static int group_size(int leader)
{
	int size = 0;

	vec_each(counter, &counters)
		size += counter->leader == leader && counter->takes_counter &&
			(counter->on || counter->fd == leader);
	return size;
}

/* Any hardware member, even a disabled one, ties its whole group to a core type. */
static const struct sim_core *core_of_group(const struct counter *leader)
{
	vec_each(counter, &counters)
		if (counter->leader == leader->fd && counter->takes_counter)
			return find_core(counter->core_type);
	return NULL;
}

static const struct sim_core *core_of_cpu(int cpu)
{
	for (int i = 0; i < scenario.core_count; i++)
		if (cpuset_has(&scenario.cores[i].cpus, cpu))
			return &scenario.cores[i];
	return NULL;
}

/* The counters that the enabled groups of one task, or of one CPU, ask for. */
static int demand(pid_t pid, int cpu, uint32_t core_type, bool pinned, int room)
{
	int total = 0;

	vec_each(counter, &counters) {
		if (counter->fd != counter->leader || !counter->on || counter->pid != pid ||
		    (pid < 0 && counter->cpu != cpu) || counter->core_type != core_type ||
		    counter->pinned != pinned)
			continue;
		int size = group_size(counter->fd);

		total += size <= room ? size : 0;
	}
	return total;
}

/* The share of a thread's time in which it is where the group can count. */
static long double residency_of(const struct counter *leader)
{
	const struct sim_core *core = core_of_group(leader);

	if (leader->pid < 0)
		return 1;
	if (core)
		return leader->cpu < 0 ? (long double)core->share : 1; /* a probe goes to its CPU */
	core = leader->cpu < 0 ? NULL : core_of_cpu(leader->cpu);
	return core ? (long double)core->share / (long double)cpuset_count(&core->cpus) : 1;
}

/* Pinned groups are placed first, then per-CPU ones. Each kind rotates within what is left to it.
 */
static long double share_of_time(const struct counter *leader)
{
	const struct sim_core *core = find_core(leader->core_type);
	int size = group_size(leader->fd);
	int room = counters_of(leader->core_type) - scenario.reserved;

	if (!size)
		return residency_of(leader);
	if (leader->pid >= 0 && !leader->pinned)
		room -= scenario.rival + demand(-1, core ? cpuset_first(&core->cpus) : 0,
						leader->core_type, false, room);
	if (size > room)
		return 0;
	int wanted = demand(leader->pid, leader->cpu, leader->core_type, leader->pinned, room) +
		     (leader->pid < 0 ? scenario.rival : 0);
	int placed = wanted <= room ? wanted : room - room % size;

	return (long double)placed / wanted * residency_of(leader);
}

static long double rate_of(const struct counter *counter, const char *who)
{
	const struct sim_core *core = find_core(counter->core_type);
	double rate = 0;
	char pmu[32];

	snprintf(pmu, sizeof(pmu), "pmu%u", counter->pmu_type);
	for (int i = 0; i < scenario.rule_count; i++) {
		const struct sim_rule *rule = &scenario.rules[i];

		if (!rule->missing && rule->type == counter->type &&
		    rule->config == counter->config &&
		    (!strcmp(rule->who, "*") || !strcmp(rule->who, who) || !strcmp(rule->who, pmu)))
			rate = rule->rate;
	}
	if (counter->takes_counter && counter->excludes_guests)
		rate *= 1 - scenario.in_guest / 100.0;
	return (long double)(rate * (core ? core->speed : 1));
}

static void count_for(struct counter *leader, long double running, long double speed)
{
	leader->running += running;
	vec_each(counter, &counters)
		if (counter->leader == leader->fd && counter->on)
			counter->value += running * speed * rate_of(counter, leader->who);
}

/* Groups that start one after another start at the same time. Anything else takes a later one. */
static void catch_up(struct counter *leader, bool starting)
{
	uint64_t before = leader->target_time;

	update_target_time(leader, starting ? before : before + 1);
	long double elapsed = (long double)(leader->target_time - before);

	leader->dissolved |= leader->cpu >= 0 && leader->cpu == scenario.offline;
	if (!leader->on || leader->dissolved || elapsed <= 0)
		return;
	leader->enabled += elapsed;
	count_for(leader, elapsed * share_of_time(leader), 1);
}

/* Before anything changes who gets the counters. */
static void catch_up_rivals_of(pid_t pid, bool starting)
{
	vec_each(counter, &counters)
		if (counter->fd == counter->leader && (pid < 0 || counter->pid == pid))
			catch_up(counter, starting && pid >= 0);
}

static void enter(void)
{
	static char current[SCENARIO_SIZE] = "(none yet)";
	char text[SCENARIO_SIZE];
	const char *path = getenv("PTOP_SIM");

	pthread_mutex_lock(&lock);
	if (manual)
		return;
	file_read_text(text, sizeof(text), "%s", path ? path : "/dev/null");
	if (!strcmp(text, current))
		return;
	catch_up_rivals_of(-1, false);
	text_copy(current, sizeof(current), text);
	sim_scenario_parse(&scenario, text);
}

static long leave(long result)
{
	pthread_mutex_unlock(&lock);
	return result;
}

static struct counter describe(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	struct counter counter = { .pid = pid ? pid : gettid(),
				   .cpu = cpu,
				   .type = attr->type,
				   .pmu_type = attr->type,
				   .config = attr->config,
				   .pinned = attr->pinned,
				   .excludes_guests = attr->exclude_guest,
				   .turn = ++turns,
				   .read_format = attr->read_format };

	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) {
		counter.core_type = (uint32_t)(attr->config >> 32);
		counter.config = attr->config & UINT32_MAX;
		counter.takes_counter = true;
	} else if (attr->type == PERF_TYPE_RAW || find_core(attr->type)) {
		counter.core_type = attr->type;
		counter.type = PERF_TYPE_RAW;
		counter.takes_counter = true;
	} else if (attr->type >= PERF_TYPE_MAX) {
		counter.type = PERF_TYPE_RAW; /* another PMU; its rules are written as raw events */
	}
	if (!scenario.core_count)
		counter.core_type = 0;
	else if (counter.takes_counter && !counter.core_type)
		counter.core_type = scenario.cores[0].type;
	if (cpu >= 0)
		snprintf(counter.who, sizeof(counter.who), "cpu%d", cpu);
	return counter;
}

static bool is_missing(const struct counter *counter)
{
	const struct sim_core *core = find_core(counter->core_type);

	for (int i = 0; i < scenario.rule_count; i++) {
		const struct sim_rule *rule = &scenario.rules[i];

		if (rule->missing && rule->type == counter->type &&
		    rule->config == counter->config &&
		    (!rule->core_type || rule->core_type == counter->core_type ||
		     rule->core_type == counter->pmu_type))
			return true;
	}
	return (counter->takes_counter && !scenario.counters) ||
	       (core && counter->cpu >= 0 && !cpuset_has(&core->cpus, counter->cpu));
}

static bool is_topdown_metric(const struct counter *counter)
{
	return counter->type == PERF_TYPE_RAW && (counter->config & ~UINT64_C(0x700)) == 0x8000;
}

static int refusal(const struct perf_event_attr *attr, const struct counter *counter, int leader_fd)
{
	const struct counter *leader = find(leader_fd);
	const struct sim_core *core = find_core(counter->core_type);
	int level = scenario.paranoid;

	if (scenario.refuse)
		return scenario.refuse;
	if (level >= 3 || (level == 2 && !attr->exclude_kernel) || (level >= 1 && counter->pid < 0))
		return EACCES;
	if (!manual && counter->pid > 0 && !file_exists("/proc/%d", counter->pid))
		return ESRCH;
	if (counter->cpu >= 0 && counter->cpu == scenario.offline)
		return ENODEV;
	if (is_missing(counter))
		return ENOENT;
	if (scenario.no_extended_type && counter->type != PERF_TYPE_RAW && counter->takes_counter &&
	    attr->config >> 32)
		return ENOENT;
	if (core && !cpuset_count(&core->cpus))
		return ENOMEM;
	if (is_topdown_metric(counter) && (!leader || leader->config != INTEL_SLOTS))
		return EINVAL;
	if (leader && counter->takes_counter &&
	    (group_size(leader_fd) == counters_of(counter->core_type) ||
	     (leader->takes_counter && leader->core_type != counter->core_type)))
		return EINVAL;
	return 0;
}

/* An exec starts all of a command's counters at once. So they open once it sits at its gate. */
static void wait_until_held(pid_t pid)
{
	uint64_t deadline = now_ns() + NS_PER_S;
	struct proc_stat stat;

	while (proc_read_stat(pid, 0, &stat) && strchr("RD", stat.state) && now_ns() < deadline)
		sleep_ns(NS_PER_MS);
}

int kernel_counter_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	enter();
	struct counter counter = describe(attr, pid, cpu);
	int error = refusal(attr, &counter, leader);

	if (error)
		return (int)leave(-error);
	/* A real descriptor, so that the real limit applies. */
	counter.fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (counter.fd < 0)
		return (int)leave(-errno);
	if (attr->enable_on_exec && !manual && pid > 0)
		wait_until_held(pid);
	catch_up_rivals_of(counter.pid, true);
	counter.leader = leader < 0 ? counter.fd : leader;
	counter.on = !attr->disabled || attr->enable_on_exec;
	update_target_time(&counter, 0);
	*vec_push(&counters) = counter;
	return (int)leave(counter.fd);
}

/* A cgroup is taken to hold everything that runs on the CPU. */
int kernel_counter_open_cgroup(const struct perf_event_attr *attr, int directory, int cpu,
			       int leader)
{
	if (fcntl(directory, F_GETFD) < 0)
		return -EBADF;
	return cpu < 0 ? -EINVAL : kernel_counter_open(attr, -1, cpu, leader);
}

/* No register stands behind a simulated counter, so reads take the system call's way. */
const struct perf_event_mmap_page *kernel_counter_map(int fd)
{
	(void)fd;
	return NULL;
}

void kernel_counter_unmap(const struct perf_event_mmap_page *page)
{
	(void)page;
}

/* Nor does one interrupt anything: sampling is tested on real kernels. */
int kernel_ring_map(int fd, size_t size, struct perf_event_mmap_page **page)
{
	(void)fd, (void)size, (void)page;
	return -EOPNOTSUPP;
}

void kernel_ring_unmap(struct perf_event_mmap_page *page, size_t size)
{
	(void)page, (void)size;
}

int kernel_counter_set_period(int fd, uint64_t period)
{
	(void)fd, (void)period;
	return -EOPNOTSUPP;
}

int kernel_ring_join(int fd, int owner, uint64_t *id)
{
	(void)fd, (void)owner;
	*id = 0;
	return -EOPNOTSUPP;
}

static uint64_t rounded(long double number)
{
	return (uint64_t)(number + 0.5L);
}

ssize_t kernel_counter_read(int fd, void *buffer, size_t size)
{
	uint64_t reply[3 + 128];
	size_t count = 0;

	enter();
	struct counter *leader = find(fd);

	reads++;
	if (!leader || leader->leader != fd || leader->read_format != GROUP_FORMAT)
		return leave(-EBADF);
	if (scenario.echild > 0) {
		scenario.echild--;
		return leave(-ECHILD);
	}
	catch_up(leader, false);
	vec_each(counter, &counters)
		if (counter->leader == fd && (counter == leader || !leader->dissolved))
			reply[3 + count++] = rounded(counter->value);
	reply[0] = count;
	reply[1] = rounded(leader->enabled);
	reply[2] = rounded(leader->running);
	size_t length = (3 + count) * sizeof(reply[0]);

	if (length > size)
		return leave(-ENOSPC);
	memcpy(buffer, reply, length);
	return leave((long)length);
}

int kernel_counter_enable(int fd, bool enable)
{
	enter();
	struct counter *counter = find(fd);

	if (!counter)
		return (int)leave(-EBADF);
	catch_up_rivals_of(counter->pid, enable);
	counter->on = enable;
	return (int)leave(0);
}

/* A simulated event has no fields. */
int kernel_counter_filter(int fd, const char *filter)
{
	(void)fd, (void)filter;
	return -EINVAL;
}

void kernel_counter_close(int fd)
{
	enter();
	struct counter *counter = find(fd);

	if (!counter)
		abort();
	if (counter->on)
		catch_up_rivals_of(counter->pid, false);
	counters.len--;
	memmove(counter, counter + 1,
		(size_t)(counters.items + counters.len - counter) * sizeof(*counter));
	close(fd);
	leave(0);
}

const char *kernel_root(void)
{
	enter();
	leave(0);
	return scenario.root;
}

void sim_start(const char *text)
{
	manual = true;
	catch_up_rivals_of(-1, false);
	sim_scenario_parse(&scenario, text);
}

void sim_advance(uint64_t ns)
{
	manual_time += ns;
	catch_up_rivals_of(-1, false);
}

/* The thread's next group on that core type, in the order of their turns. */
static struct counter *next_in_turn(int tid, const struct sim_core *core, uint64_t after)
{
	struct counter *next = NULL;

	vec_each(leader, &counters)
		if (leader->fd == leader->leader && leader->pid == tid && leader->on &&
		    leader->takes_counter && leader->turn > after &&
		    find_core(leader->core_type) == core && (!next || leader->turn < next->turn))
			next = leader;
	return next;
}

/* Gives whether some group found no counter. */
static bool run_between_ticks(int tid, uint32_t core_type, uint64_t ns, double speed)
{
	const struct sim_core *core = find_core(core_type);
	int room = counters_of(core_type) - scenario.reserved - scenario.rival;

	vec_each(leader, &counters) {
		if (leader->pid != tid || leader->fd != leader->leader || !leader->on)
			continue;
		const struct sim_core *tie =
			leader->cpu < 0 ? core_of_group(leader) : core_of_cpu(leader->cpu);

		leader->enabled += (long double)ns;
		if (!leader->takes_counter && (!tie || tie == core))
			count_for(leader, (long double)ns, 1);
	}
	for (struct counter *leader = next_in_turn(tid, core, 0); leader;
	     leader = next_in_turn(tid, core, leader->turn)) {
		room -= group_size(leader->fd);
		if (room < 0)
			return true;
		count_for(leader, (long double)ns, (long double)speed);
	}
	return false;
}

void sim_run_thread(int tid, uint32_t core_type, uint64_t ns, double speed)
{
	while (ns) {
		uint64_t slice = MIN(ns, SIM_ROTATION_NS - rotation_clock % SIM_ROTATION_NS);
		bool crowded = run_between_ticks(tid, core_type, slice, speed);

		ns -= slice;
		rotation_clock += slice;
		if (crowded && rotation_clock % SIM_ROTATION_NS == 0)
			next_in_turn(tid, find_core(core_type), 0)->turn = ++turns;
	}
}

int sim_open_count(void)
{
	return (int)counters.len;
}

int sim_read_count(void)
{
	return reads;
}
