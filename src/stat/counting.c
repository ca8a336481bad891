#include "stat/counting.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <uthash.h>

#include "counter/kernel.h"
#include "counter/online.h"
#include "counter/refusal.h"
#include "host/proc.h"
#include "stat/rows.h"
#include "util/clock.h"

#define END_LOOK_PERIOD (100 * NS_PER_MS)
#define THREAD_LOOK_PERIOD (10 * NS_PER_MS)
#define LOOK_REST_FACTOR 20 /* keeps the looks under 5% of a CPU */

struct followed {
	pid_t tid;
	struct site *site;
	bool listed;
	UT_hash_handle hh;
};

static bool refuse_site(const struct site *site, size_t counter, int cause, struct error *error)
{
	const char *cgroup = selection_cgroup(site->setup->selection, counter);
	char target[EVENT_NAME_SIZE];

	if (cgroup && *cgroup)
		snprintf(target, sizeof(target), "cgroup \"%s\"", cgroup);
	else if (site->target.cpu >= 0)
		snprintf(target, sizeof(target), "CPU %d", site->target.cpu);
	else
		snprintf(target, sizeof(target), "task %d", site->target.pid);
	refusal_explain_target(error, target, cause);
	return false;
}

static struct site *add_site(struct counting *counting, struct group_target target)
{
	struct site *site = *vec_push(&counting->sites) = site_open(counting->setup, target);

	row_name_update(&site->row, counting->setup->request->split, target);
	return site;
}

static bool check_sites(const struct counting *counting, struct error *error)
{
	vec_each(site, &counting->sites) {
		size_t counter;
		int cause = site_open_error(*site, &counter);

		if (cause)
			return refuse_site(*site, counter, cause, error);
	}
	return true;
}

static bool open_cpus(struct counting *counting, struct error *error)
{
	const char *list = counting->setup->request->cpu_list;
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
		add_site(counting, (struct group_target){ .pid = -1, .cpu = cpu });
	}
	counting->cpus_listed_at = list ? 0 : now_ns();
	/* Looking wakes a CPU up, so it is done between reads only if one is known to be offline.
	 */
	if (!list && cpuset_count(&online) < cpuset_count(&present))
		counting->next_look = 0;
	return true;
}

static bool has_site_on(const struct counting *counting, int cpu)
{
	vec_each(site, &counting->sites)
		if ((*site)->target.cpu == cpu)
			return true;
	return false;
}

static const struct load *current_load(struct counting *counting)
{
	bool needed = counting->setup->inputs && counting->setup->set.scope == SCOPE_CPU;

	return needed && load_read(&counting->load, kernel_root()) ? &counting->load : NULL;
}

static void follow_new_cpus(struct counting *counting)
{
	struct setup *setup = counting->setup;
	uint64_t now = now_ns();
	struct cpuset online;

	if (!counting->cpus_listed_at)
		return;
	online_cpus(&online);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!cpuset_has(&online, cpu) || has_site_on(counting, cpu))
			continue;
		/* On x86, a core PMU lists only those of its CPUs that are online. */
		if (setup->cores.count > 1)
			core_pmus_read(&setup->cores, kernel_root());
		struct site *site =
			add_site(counting, (struct group_target){ .pid = ANY_TASK, .cpu = cpu });

		site_start(site, current_load(counting));
		site->missed_ns = now - counting->cpus_listed_at;
	}
	counting->cpus_listed_at = now;
}

static void follow_thread(struct counting *counting, pid_t tid, bool late)
{
	const struct stat_request *request = counting->setup->request;
	/* Inheritance would charge a new thread to the one that made it. */
	bool inherit = !request->no_inherit && request->split != SPLIT_THREAD;
	struct followed *followed;
	size_t counter;
	uint64_t cpu_ns = 0, delay_ns;

	HASH_FIND_INT(counting->followed, &tid, followed);
	if (followed) {
		followed->listed = true;
		return;
	}
	struct site *site = add_site(counting, (struct group_target){ tid, -1, inherit });

	if (site_open_error(site, &counter) == ESRCH) {
		site_free(counting->sites.items[--counting->sites.len]);
		return;
	}
	followed = xcalloc(1, sizeof(*followed));
	*followed = (struct followed){ tid, site, .listed = true };
	HASH_ADD_INT(counting->followed, tid, followed);
	if (!late)
		return;
	proc_read_schedstat(tid, tid, &cpu_ns, &delay_ns);
	site->missed_ns = MAX(cpu_ns, 1); /* a running thread's time lags, and may still read 0 */
	site_start(site, NULL);
}

static void follow_process(struct counting *counting, pid_t pid, bool late)
{
	proc_entries threads = { 0 };

	proc_list(pid, &threads);
	vec_each(thread, &threads)
		follow_thread(counting, thread->id, late);
	vec_free(&threads);
}

static bool id_is_alive(const struct counting *counting, size_t index)
{
	const struct stat_request *request = counting->setup->request;
	pid_t id = request->ids.items[index];
	struct proc_stat stat;

	/* A process whose first thread has ended looks like a zombie, and lives on. */
	return proc_read_stat(id, id, &stat) &&
	       stat.start_ns == counting->start_times.items[index] &&
	       (stat.state != 'Z' || (stat.threads > 1 && !request->ids_are_threads));
}

static void follow_tasks(struct counting *counting, bool late)
{
	const struct stat_request *request = counting->setup->request;
	proc_entries processes = { 0 };

	for (size_t i = 0; i < request->ids.len; i++)
		if (id_is_alive(counting, i))
			(request->ids_are_threads ? follow_thread : follow_process)(
				counting, request->ids.items[i], late);
	if (!request->ids.len)
		proc_list(0, &processes);
	vec_each(process, &processes)
		follow_process(counting, process->id, late);
	vec_free(&processes);
}

static bool open_tasks(struct counting *counting, struct error *error)
{
	const struct stat_request *request = counting->setup->request;

	if (!proc_matches_namespace())
		return fail(error,
			    "/proc is missing or of another PID namespace, so tasks cannot be "
			    "found (mount -t proc proc /proc)");
	vec_each(id, &request->ids) {
		struct proc_stat stat = { 0 };

		proc_read_stat(*id, *id, &stat);
		*vec_push(&counting->start_times) = stat.start_ns;
		if (!id_is_alive(counting, counting->start_times.len - 1))
			return fail(error, "there is no %s %d (check the id with ps)",
				    request->ids_are_threads ? "thread" : "process", *id);
	}
	follow_tasks(counting, false);
	counting->next_look = 0;
	return counting->sites.len || fail(error, "the tasks ended before they could be counted");
}

bool counting_open(struct counting *counting, struct setup *setup, pid_t command,
		   struct error *error)
{
	const struct stat_request *request = setup->request;
	bool opened = true;

	*counting = (struct counting){ .setup = setup, .next_look = NEVER };
	if (request_counts_command(request))
		add_site(counting, (struct group_target){ command, -1, !request->no_inherit,
							  .enable_on_exec = !request->delay_ns });
	else if (setup->set.scope == SCOPE_CPU)
		opened = open_cpus(counting, error);
	else
		opened = open_tasks(counting, error);
	return opened && check_sites(counting, error);
}

void counting_close(struct counting *counting)
{
	struct followed *followed = counting->followed;

	HASH_CLEAR(hh, counting->followed);
	for (struct followed *next; followed; followed = next) {
		next = followed->hh.next;
		free(followed);
	}
	vec_each(site, &counting->sites)
		site_free(*site);
	vec_free(&counting->sites);
	vec_free(&counting->start_times);
	load_done(&counting->load);
}

void counting_start(struct counting *counting)
{
	const struct stat_request *request = counting->setup->request;
	const struct load *load = current_load(counting);

	/* Threads born in the delay have missed nothing. */
	if (request->delay_ns && request->split == SPLIT_THREAD && !request->no_inherit)
		follow_tasks(counting, false);
	vec_each(site, &counting->sites)
		site_start(*site, load);
}

void counting_read(struct counting *counting)
{
	follow_new_cpus(counting);
	const struct load *load = current_load(counting);

	vec_each(site, &counting->sites)
		site_read(*site, load);
	/* Threads rename themselves. */
	for (struct followed *each = counting->followed; each; each = each->hh.next)
		row_name_update(&each->site->row, counting->setup->request->split,
				each->site->target);
}

void counting_forget_latest(struct counting *counting)
{
	vec_each(site, &counting->sites)
		site_forget_latest(*site);
}

static void look_for_threads(struct counting *counting)
{
	struct followed *followed, *next;

	for (followed = counting->followed; followed; followed = followed->hh.next)
		followed->listed = false;
	follow_tasks(counting, true);
	HASH_ITER(hh, counting->followed, followed, next) {
		struct proc_stat stat;

		/* A listing can skip a live thread while another one ends. */
		if (followed->listed || proc_read_stat(followed->tid, followed->tid, &stat))
			continue;
		site_retire(followed->site);
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(counting->followed, followed);
		free(followed);
	}
}

bool counting_look(struct counting *counting)
{
	const struct stat_request *request = counting->setup->request;
	bool follows_threads = request->split == SPLIT_THREAD;
	uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	bool alive = !request->ids.len;

	follow_new_cpus(counting);
	if (follows_threads && !request->no_inherit)
		look_for_threads(counting);
	for (size_t i = 0; !alive && i < request->ids.len; i++)
		alive = id_is_alive(counting, i);
	uint64_t rest = LOOK_REST_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before);

	counting->next_look =
		now_ns() + MAX(rest, follows_threads ? THREAD_LOOK_PERIOD : END_LOOK_PERIOD);
	return alive;
}
