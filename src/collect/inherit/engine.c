#include "collect/inherit/engine.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "counter/kernel.h"
#include "counter/online.h"
#include "counter/refusal.h"
#include "host/proc.h"
#include "util/clock.h"

#define END_LOOK_PERIOD (100 * NS_PER_MS)
#define THREAD_LOOK_PERIOD (10 * NS_PER_MS)
#define LOOK_REST_FACTOR 20 /* keeps polling under 5% of a CPU */

struct inherit_engine {
	struct engine engine;
	struct inherit_setup *setup;
	VEC(struct counted_target *) targets; /* in the order of their rows, as of the last tick */
	VEC(struct row_name) rows;            /* of the last tick */
	struct counted_target *followed;      /* threads with open groups, by id */
	VEC(uint64_t) start_times;            /* of the request's ids, to tell when one is reused */
	struct load load;
	uint64_t cpus_listed_at; /* 0 unless every CPU is to be counted */
	uint64_t next_look;      /* for new CPUs and threads, and for the end of the tasks */
	bool tasks_ended;
	bool counting, was_stopped;
};

static bool refuse_target(const struct counted_target *counted, size_t counter, int cause,
			  struct error *error)
{
	const struct inherit_plan *plan = counted->setup->counted;
	const char *cgroup = plan->row_cgroups.len ? plan->row_cgroups.items[counted->row.cgroup]
						   : cgroup_of_counter(plan, counter);
	char target[EVENT_NAME_SIZE];

	if (cgroup && *cgroup)
		snprintf(target, sizeof(target), "cgroup \"%s\"", cgroup);
	else if (counted->target.cpu >= 0)
		snprintf(target, sizeof(target), "CPU %d", counted->target.cpu);
	else
		snprintf(target, sizeof(target), "task %d", counted->target.pid);
	refusal_explain_target(error, target, cause);
	return false;
}

static struct counted_target *add_target(struct inherit_engine *self, struct group_target target)
{
	struct counted_target *counted = *vec_push(&self->targets) =
		target_open(self->setup, target);

	if (target.cpu == ANY_CPU)
		row_name_thread(&counted->row, self->setup->request->split, target.pid);
	return counted;
}

/* Adds one target, or one for each cgroup that has rows. */
static void add_cpu(struct inherit_engine *self, int cpu)
{
	const struct inherit_setup *setup = self->setup;

	for (size_t i = 0; i < MAX(setup->row_cgroup_fds.len, 1); i++) {
		struct group_target target = { .pid = ANY_TASK,
					       .cpu = cpu,
					       .in_cgroup = setup->row_cgroup_fds.len };

		if (target.in_cgroup)
			target.cgroup_fd = setup->row_cgroup_fds.items[i];
		struct row_name *row = &add_target(self, target)->row;

		row->cgroup = i;
		row_name_cpu(row, setup->request->split, cpu);
	}
}

static bool check_targets(const struct inherit_engine *self, struct error *error)
{
	vec_each(counted, &self->targets) {
		size_t counter;
		int cause = target_open_error(*counted, &counter);

		if (cause)
			return refuse_target(*counted, counter, cause, error);
	}
	return true;
}

static bool open_cpus(struct inherit_engine *self, struct error *error)
{
	const char *list = self->setup->request->cpu_list;
	struct cpuset online, present, wanted;

	online_cpus(&online);
	present_cpus(&present);
	if (!list || !cpuset_parse(&wanted, list))
		wanted = online;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!cpuset_has(&wanted, cpu))
			continue;
		if (!cpuset_has(&online, cpu))
			return fail(error,
				    "CPU %d is not online (see /sys/devices/system/cpu/online)",
				    cpu);
		add_cpu(self, cpu);
	}
	self->cpus_listed_at = list ? 0 : now_ns();
	/* Polling wakes a CPU up, so it is done only if some CPU is offline and may return. */
	if (!list && cpuset_count(&online) < cpuset_count(&present))
		self->next_look = 0;
	return true;
}

static bool has_target_on(const struct inherit_engine *self, int cpu)
{
	vec_each(counted, &self->targets)
		if ((*counted)->target.cpu == cpu)
			return true;
	return false;
}

static const struct load *current_load(struct inherit_engine *self)
{
	bool needed = self->setup->inputs && self->setup->set.scope == SCOPE_CPU;

	return needed && load_read(&self->load, kernel_root()) ? &self->load : NULL;
}

static void follow_new_cpus(struct inherit_engine *self)
{
	struct inherit_setup *setup = self->setup;
	uint64_t now = now_ns();
	struct cpuset online;

	if (!self->cpus_listed_at)
		return;
	online_cpus(&online);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!cpuset_has(&online, cpu) || has_target_on(self, cpu))
			continue;
		/* On x86, a core PMU lists only those of its CPUs that are online. */
		if (setup->cores.count > 1)
			core_pmus_read(&setup->cores, kernel_root());
		size_t first = self->targets.len;

		add_cpu(self, cpu);
		for (size_t i = first; self->counting && i < self->targets.len; i++) {
			target_start(self->targets.items[i], current_load(self));
			self->targets.items[i]->missed_ns = now - self->cpus_listed_at;
		}
	}
	self->cpus_listed_at = now;
}

static void follow_thread(struct inherit_engine *self, pid_t tid, bool late)
{
	const struct inherit_request *request = self->setup->request;
	/* Inheritance would charge a new thread to the one that made it. */
	bool inherit = !request->no_inherit && request->split != SPLIT_THREAD;
	struct counted_target *counted;
	size_t counter;
	uint64_t cpu_ns = 0, delay_ns;

	HASH_FIND_INT(self->followed, &tid, counted);
	if (counted) {
		counted->listed = true;
		return;
	}
	counted = add_target(
		self, (struct group_target){ .pid = tid, .cpu = ANY_CPU, .inherit = inherit });
	if (target_open_error(counted, &counter) == ESRCH) {
		target_free(self->targets.items[--self->targets.len]);
		return;
	}
	counted->listed = true;
	HASH_ADD_INT(self->followed, target.pid, counted);
	if (!late)
		return;
	proc_read_schedstat(tid, tid, &cpu_ns, &delay_ns);
	/* A running thread's time lags, and may still read 0. */
	counted->missed_ns = MAX(cpu_ns, 1);
	target_start(counted, NULL);
}

static void follow_process(struct inherit_engine *self, pid_t pid, bool late)
{
	proc_entries threads = { 0 };

	proc_list(pid, &threads);
	vec_each(thread, &threads)
		follow_thread(self, thread->id, late);
	vec_free(&threads);
}

static bool id_is_alive(const struct inherit_engine *self, size_t index)
{
	const struct inherit_request *request = self->setup->request;
	pid_t id = request->ids.items[index];
	struct proc_stat stat;

	/* A process whose first thread has ended looks like a zombie, and lives on. */
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each id has a start time */
	return proc_read_stat(id, id, &stat) && stat.start_ns == self->start_times.items[index] &&
	       (stat.state != 'Z' || (stat.threads > 1 && !request->ids_are_threads));
}

static void follow_tasks(struct inherit_engine *self, bool late)
{
	const struct inherit_request *request = self->setup->request;
	proc_entries processes = { 0 };

	for (size_t i = 0; i < request->ids.len; i++)
		if (id_is_alive(self, i))
			(request->ids_are_threads ? follow_thread : follow_process)(
				self, request->ids.items[i], late);
	if (!request->ids.len)
		proc_list(0, &processes);
	vec_each(process, &processes)
		follow_process(self, process->id, late);
	vec_free(&processes);
}

static bool open_tasks(struct inherit_engine *self, struct error *error)
{
	const struct inherit_request *request = self->setup->request;

	if (!proc_matches_namespace())
		return fail(error,
			    "/proc is missing or of another PID namespace, so tasks cannot be "
			    "found (mount -t proc proc /proc)");
	vec_each(id, &request->ids) {
		struct proc_stat stat = { 0 };

		proc_read_stat(*id, *id, &stat);
		*vec_push(&self->start_times) = stat.start_ns;
		if (!id_is_alive(self, self->start_times.len - 1))
			return fail(error, "there is no %s %d (check the id with ps)",
				    request->ids_are_threads ? "thread" : "process", *id);
	}
	follow_tasks(self, false);
	self->next_look = 0;
	return self->targets.len || fail(error, "the tasks ended before they could be counted");
}

static void start(struct engine *engine)
{
	struct inherit_engine *self = (struct inherit_engine *)engine;
	const struct inherit_request *request = self->setup->request;
	const struct load *load = current_load(self);

	/* Threads and CPUs that came while nothing was counted have missed nothing. */
	if (request->delay_ns || self->was_stopped) {
		follow_new_cpus(self);
		if (request->split == SPLIT_THREAD && !request->no_inherit)
			follow_tasks(self, false);
	}
	vec_each(counted, &self->targets)
		target_start(*counted, load);
	self->counting = true;
}

void inherit_engine_stop(struct engine *engine)
{
	struct inherit_engine *self = (struct inherit_engine *)engine;
	const struct load *load = current_load(self);

	vec_each(counted, &self->targets)
		target_stop(*counted, load);
	self->counting = false;
	self->was_stopped = true;
}

static int compare_rows(const void *a, const void *b)
{
	return ORDER((*(struct counted_target *const *)a)->row.key,
		     (*(struct counted_target *const *)b)->row.key);
}

/* The model adds up neighbouring samples that have the same id, which makes the rows. */
static void add_samples(struct inherit_engine *self, bool totals, struct tick *tick)
{
	struct inherit_setup *setup = self->setup;

	vec_sort(&self->targets, compare_rows);
	self->rows.len = 0;
	vec_each(item, &self->targets) {
		struct counted_target *counted = *item;
		const struct account *account = totals ? counted->total : counted->latest;
		int cpu = counted->target.cpu;

		if (!account)
			continue;
		if (!self->rows.len || self->rows.items[self->rows.len - 1].key != counted->row.key)
			*vec_push(&self->rows) = counted->row;
		struct sample sample = { .kind = cpu == ANY_CPU ? ROW_TOTAL : ROW_CPU,
					 .id = self->rows.len - 1,
					 .of_cgroup = setup->cgroup_fds.len ||
						      setup->row_cgroup_fds.len };

		tick_add_samples(tick, sample, account->rows, account->core_types);
		if (cpu != ANY_CPU)
			tick->samples.items[tick->samples.len - 1].core_index =
				(uint8_t)core_pmus_index_of(&setup->cores, cpu);
		free(counted->latest);
		counted->latest = NULL;
	}
	counter_set_report(&setup->set, tick);
	health_check_counts(&setup->health, &setup->set, tick);
}

static void take_tick(struct engine *engine, struct tick *tick)
{
	struct inherit_engine *self = (struct inherit_engine *)engine;

	follow_new_cpus(self);
	const struct load *load = current_load(self);

	vec_each(counted, &self->targets)
		target_read(*counted, load);
	/* Threads rename themselves. */
	for (struct counted_target *each = self->followed; each; each = each->hh.next)
		row_name_thread(&each->row, self->setup->request->split, each->target.pid);
	add_samples(self, false, tick);
}

void inherit_engine_totals(struct engine *engine, struct tick *tick)
{
	add_samples((struct inherit_engine *)engine, true, tick);
}

static void look_for_threads(struct inherit_engine *self)
{
	struct counted_target *followed, *next;

	for (followed = self->followed; followed; followed = followed->hh.next)
		followed->listed = false;
	follow_tasks(self, true);
	HASH_ITER(hh, self->followed, followed, next) {
		pid_t tid = followed->target.pid;
		struct proc_stat stat;

		/* A listing can skip a live thread while another one ends. */
		if (followed->listed || proc_read_stat(tid, tid, &stat))
			continue;
		target_retire(followed);
		/* NOLINTNEXTLINE(clang-analyzer-core.*): it misreads uthash's links */
		HASH_DEL(self->followed, followed);
	}
}

static uint64_t service(struct engine *engine)
{
	struct inherit_engine *self = (struct inherit_engine *)engine;
	const struct inherit_request *request = self->setup->request;
	bool follows_threads = request->split == SPLIT_THREAD;

	if (now_ns() < self->next_look)
		return self->next_look;
	uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	follow_new_cpus(self);
	if (follows_threads && !request->no_inherit && self->counting)
		look_for_threads(self);
	self->tasks_ended = request->ids.len;
	for (size_t i = 0; self->tasks_ended && i < request->ids.len; i++)
		self->tasks_ended = !id_is_alive(self, i);
	uint64_t rest = LOOK_REST_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before);

	self->next_look =
		now_ns() + MAX(rest, follows_threads ? THREAD_LOOK_PERIOD : END_LOOK_PERIOD);
	return self->next_look;
}

static bool finished(const struct engine *engine)
{
	return ((const struct inherit_engine *)engine)->tasks_ended;
}

static void free_engine(struct engine *engine)
{
	struct inherit_engine *self = (struct inherit_engine *)engine;

	HASH_CLEAR(hh, self->followed);
	vec_each(counted, &self->targets)
		target_free(*counted);
	vec_free(&self->targets);
	vec_free(&self->rows);
	vec_free(&self->start_times);
	load_done(&self->load);
	free(self);
}

struct engine *inherit_engine_new(struct inherit_setup *setup, pid_t command, struct error *error)
{
	static const struct engine_ops ops = {
		.name = "inherit",
		.start = start,
		.tick = take_tick,
		.service = service,
		.finished = finished,
		.free = free_engine,
	};
	const struct inherit_request *request = setup->request;
	struct inherit_engine *self = xcalloc(1, sizeof(*self));
	bool opened = true;

	*self = (struct inherit_engine){ .engine.ops = &ops, .setup = setup, .next_look = NEVER };
	if (request_counts_command(request))
		add_target(self, (struct group_target){ .pid = command,
							.cpu = ANY_CPU,
							.inherit = !request->no_inherit,
							.enable_on_exec = !request->delay_ns });
	else if (setup->set.scope == SCOPE_CPU)
		opened = open_cpus(self, error);
	else
		opened = open_tasks(self, error);
	if (opened && check_targets(self, error))
		return &self->engine;
	free_engine(&self->engine);
	return NULL;
}

const struct row_name *inherit_engine_row(const struct engine *engine, size_t index)
{
	return &((const struct inherit_engine *)engine)->rows.items[index];
}

struct counted_target *inherit_engine_command(struct engine *engine)
{
	return ((struct inherit_engine *)engine)->targets.items[0];
}

bool inherit_engine_lost_counters(const struct engine *engine)
{
	vec_each(counted, &((const struct inherit_engine *)engine)->targets)
		if ((*counted)->lost_counters)
			return true;
	return false;
}
