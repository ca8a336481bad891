#include "collect/switch/thread_waits.h"

#include <sys/param.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

/* Parts of the interval. */
#define TOLERATED_DIVISOR 50 /* a thread's times may miss the interval by this much, unmarked */
#define NOTABLE_DIVISOR 20   /* a shorter wait for a CPU is blamed on nobody */

/* The time for which the processes of one name ran on one CPU. */
struct cpu_user {
	struct cpu_user_key {
		uint32_t cpu;
		char name[SHORT_NAME_SIZE];
	} key;
	uint64_t time_ns;
	UT_hash_handle hh;
};

/* A thread may belong to the busiest name itself, so the next is kept too. */
struct cpu_ranking {
	const struct cpu_user *busiest[2];
	uint64_t time_ns;
};

struct closing {
	struct thread_waits *waits;
	struct task_table *table;
	uint64_t interval_ns, ended_ns, tolerance_ns;
	double stretch; /* from the program's time to the interval's */
	bool with_cgroups;
	VEC(struct cpu_ranking) cpus;
	struct reading *readings; /* a row for the cgroups, of which only the waits are ever set */
	size_t measures;
};

void thread_waits_note_drain(struct thread_waits *waits, uint64_t began_ns, uint64_t ended_ns)
{
	waits->drains++;
	waits->earlier_drain_ended_ns = waits->drain_ended_ns;
	waits->drain_began_ns = began_ns;
	waits->drain_ended_ns = ended_ns;
}

bool thread_waits_is_late(const struct thread_waits *waits, const struct switch_slot *slot)
{
	return !slot->time_ns && slot->closed_ns <= waits->earlier_drain_ended_ns && slot->pid &&
	       !file_exists("/proc/%u/task/%u", slot->pid, slot->tid);
}

static void note_user(struct thread_waits *waits, const struct table_thread *thread,
		      const struct switch_slot *slot)
{
	struct cpu_user_key key = { .cpu = slot->cpu };
	struct cpu_user *user;

	text_copy(key.name, sizeof(key.name),
		  thread      ? thread->process->info.name
		  : slot->pid ? slot->process_name
			      : "(outside)");
	HASH_FIND(hh, waits->users, &key, sizeof(key), user);
	if (!user) {
		user = xcalloc(1, sizeof(*user));
		user->key = key;
		HASH_ADD(hh, waits->users, key, sizeof(key), user);
	}
	user->time_ns += slot->time_ns;
}

/* The sums move when another thread's are added. */
static struct wait_sums *sums_of(struct thread_waits *waits, struct followed_wait *wait)
{
	if (!wait->sums) {
		vec_push(&waits->sums);
		wait->sums = (uint32_t)waits->sums.len;
	}
	return &waits->sums.items[wait->sums - 1];
}

/* Counts the wait that the thread is in, as far as it lies in this interval. */
static void continue_wait(struct thread_waits *waits, struct followed_wait *wait, uint64_t until_ns)
{
	uint64_t length = excess(until_ns, MAX(wait->since_ns, waits->began_ns));

	if (wait->kind != WAIT_NONE || !wait->since_ns)
		sums_of(waits, wait)->waits.ns[wait->since_ns ? wait->kind : WAIT_UNKNOWN] +=
			length;
}

void thread_waits_post(struct thread_waits *waits, struct table_thread *thread,
		       const struct switch_slot *slot)
{
	if (waits->followed && slot->time_ns && slot->kernel_tid)
		note_user(waits, thread, slot);
	if (!waits->followed || !thread)
		return;
	struct followed_wait *wait = &thread->wait;
	struct wait_sums *sums = sums_of(waits, wait);

	/* The program leaves out a wait that began before the drain: the first slot ends it. */
	if (slot->flags & SLOT_BORN)
		sums->born_ns = slot->opened_ns;
	else if (thread->drain != waits->drains)
		continue_wait(waits, wait, slot->opened_ns);
	thread->drain = waits->drains;
	for (int kind = WAIT_CPU; kind < WAIT_KINDS; kind++)
		sums->waits.ns[kind] += slot->wait_ns[kind];
	sums->waits.ns[WAIT_NONE] += slot->time_ns;
	sums->queued_ns += slot->queued_ns;
	sums->throttled_ns += slot->throttled_ns;
	if (slot->changed_ns < wait->since_ns)
		return;
	wait->kind = (uint8_t)slot->wait_kind;
	wait->since_ns = slot->changed_ns;
	wait->throttled = slot->wait_is_throttled;
	wait->cpu = (uint16_t)slot->wait_cpu;
	wait->cgroup = slot->cgroup;
	wait->parent_cgroup = slot->parent_cgroup;
}

static void rank_users(struct closing *closing)
{
	for (const struct cpu_user *user = closing->waits->users; user; user = user->hh.next) {
		if (user->key.cpu >= closing->cpus.len)
			vec_extend(&closing->cpus, user->key.cpu + 1 - closing->cpus.len);
		struct cpu_ranking *cpu = &closing->cpus.items[user->key.cpu];

		cpu->time_ns += user->time_ns;
		if (!cpu->busiest[0] || user->time_ns > cpu->busiest[0]->time_ns) {
			cpu->busiest[1] = cpu->busiest[0];
			cpu->busiest[0] = user;
		} else if (!cpu->busiest[1] || user->time_ns > cpu->busiest[1]->time_ns) {
			cpu->busiest[1] = user;
		}
	}
}

/* The name that had most of what the thread left of its CPU, or NULL. */
static const char *find_rival(const struct closing *closing, const struct table_thread *thread,
			      const struct waits *sums)
{
	uint64_t own_ns = sums->ns[WAIT_NONE];
	uint64_t behind_ns = sums->ns[WAIT_CPU] - sums->throttled_ns;

	if (behind_ns < closing->interval_ns / NOTABLE_DIVISOR ||
	    thread->wait.cpu >= closing->cpus.len)
		return NULL;
	const struct cpu_ranking *cpu = &closing->cpus.items[thread->wait.cpu];

	for (size_t i = 0; i < ARRAY_LEN(cpu->busiest) && cpu->busiest[i]; i++) {
		const struct cpu_user *user = cpu->busiest[i];
		bool is_own = !strncmp(user->key.name, thread->process->info.name,
				       sizeof(user->key.name) - 1);

		if (2 * excess(user->time_ns, is_own ? own_ns : 0) >
		    MAX(excess(cpu->time_ns, own_ns), behind_ns))
			return user->key.name;
	}
	return NULL;
}

/* The kernel tells how much of a wait was throttling only when the wait ends. */
static uint64_t throttled_part(const struct closing *closing, const struct followed_wait *wait,
			       const struct wait_sums *sums)
{
	uint64_t unfinished_ns = wait->kind == WAIT_CPU && wait->throttled
					 ? excess(closing->ended_ns, wait->since_ns)
					 : 0;
	double share = (double)(sums->throttled_ns + unfinished_ns) /
		       (double)MAX(sums->queued_ns + unfinished_ns, 1);

	return MIN((uint64_t)(share * (double)sums->waits.ns[WAIT_CPU]), sums->waits.ns[WAIT_CPU]);
}

static const struct waits *finish_sums(const struct closing *closing, struct table_thread *thread)
{
	struct followed_wait *wait = &thread->wait;
	struct wait_sums *sums = sums_of(closing->waits, wait);
	struct waits *waits = &sums->waits;
	uint64_t from_ns = MAX(sums->born_ns, closing->waits->began_ns);
	uint64_t to_ns = thread->gone ? wait->since_ns : closing->ended_ns;
	uint64_t lived_ns = (uint64_t)((double)excess(to_ns, from_ns) * closing->stretch);

	if (!thread->gone)
		continue_wait(closing->waits, wait, closing->ended_ns);
	for (int kind = 0; kind < WAIT_KINDS; kind++)
		waits->ns[kind] = (uint64_t)((double)waits->ns[kind] * closing->stretch);
	waits_fit(waits, lived_ns, closing->tolerance_ns);
	waits->throttled_ns = throttled_part(closing, wait, sums);
	/* This notes which quota it was. */
	if (waits->throttled_ns)
		quotas_throttled(closing->waits->quotas, thread->process->info.pid,
				 waits->throttled_ns, closing->interval_ns);
	return waits;
}

static void post_to_cgroup(const struct closing *closing, uint64_t cgroup, uint64_t parent_cgroup,
			   const struct waits *sums)
{
	waits_to_readings(sums, closing->readings);
	cgroups_post(closing->table->cgroups, cgroup, parent_cgroup, 0, closing->readings,
		     closing->measures);
}

/* Without this check, a thread whose end was missed would wait for ever. */
static void confirm_held(const struct closing *closing, struct table_thread *thread)
{
	if (closing->waits->drains - thread->drain < POLL_TICKS ||
	    (closing->table->ticks + thread->id) % POLL_TICKS)
		return;
	thread->gone |= !file_exists("/proc/%d/task/%d", thread->process->info.pid, thread->tid);
}

/* Gives the time that it waited for a CPU. */
static uint64_t close_thread(const struct closing *closing, struct table_thread *thread)
{
	struct followed_wait *wait = &thread->wait;
	const struct waits *sums = finish_sums(closing, thread);

	if (!thread->pending)
		account_add(&thread->pending, 0, NULL, closing->measures);
	waits_to_readings(sums, thread->pending->rows);
	replace_string(&thread->behind, find_rival(closing, thread, sums));
	if (wait->kind == WAIT_CPU)
		thread->state = 'R';
	if (closing->with_cgroups)
		post_to_cgroup(closing, wait->cgroup, wait->parent_cgroup, sums);
	return sums->ns[WAIT_CPU];
}

static void close_process(const struct closing *closing, struct table_process *process)
{
	uint64_t longest_ns = 0;

	process->info.resting = process->unsampled = (struct resting){ 0 };
	process->info.behind[0] = '\0';
	process->held = false;
	vec_each(item, &process->threads) {
		struct table_thread *thread = *item;
		struct followed_wait *wait = &thread->wait;
		enum wait_kind rests_in = WAIT_NONE;

		if (wait_is_hold(wait->kind))
			confirm_held(closing, thread);
		bool alive = !thread->gone && process->current;
		bool held = alive && wait_is_hold(wait->kind);

		if (alive && closing->waits->classified) {
			rests_in = wait_is_rest(wait->kind) ? wait->kind : WAIT_NONE;
			resting_count(&process->info.resting, wait->kind);
			if (!thread->pending)
				resting_count(&process->unsampled, wait->kind);
		}
		thread->restated = rests_in != thread->rests_in;
		thread->rests_in = (uint8_t)rests_in;
		process->held |= held;
		if (!held && !thread->pending)
			continue;
		uint64_t queued_ns = close_thread(closing, thread);

		if (queued_ns <= longest_ns)
			continue;
		longest_ns = queued_ns;
		text_copy(process->info.behind, sizeof(process->info.behind),
			  thread->behind ? thread->behind : "");
		if (thread->tid == process->info.pid)
			process->info.state = thread->state;
	}
}

/* A process's resting threads are taken to be in the cgroup of its first. */
static void set_sleepers(struct task_table *table, struct table_process *process,
			 struct resting resting)
{
	if (process->threads.len)
		sleepers_set(&table->sleepers, &process->sleepers,
			     process->threads.items[0]->wait.cgroup,
			     process->threads.items[0]->wait.parent_cgroup, resting);
	else
		sleepers_remove(&table->sleepers, &process->sleepers);
}

static void post_sleepers(const struct closing *closing)
{
	struct task_table *table = closing->table;

	vec_each(process, &table->changed)
		set_sleepers(table, *process, (*process)->unsampled);
	for (const struct cgroup_sleepers *each = table->sleepers; each && closing->with_cgroups;
	     each = each->hh.next) {
		struct waits sums = { 0 };

		waits_add_resting(&sums, &each->resting, closing->interval_ns);
		post_to_cgroup(closing, each->cgroup, each->parent_cgroup, &sums);
	}
	/* Threads that had a sample in this interval rest from the next one on. */
	vec_each(process, &table->changed)
		set_sleepers(table, *process, (*process)->info.resting);
}

void thread_waits_close(struct thread_waits *waits, struct task_table *table,
			const struct tick *tick, bool whole)
{
	uint64_t interval_ns = tick->summary.interval_ns;
	uint64_t skew_ns = waits->start_skew_ns + waits->drain_ended_ns - waits->drain_began_ns;
	uint64_t length_ns = excess(waits->drain_began_ns, waits->began_ns);
	struct closing closing = {
		.waits = waits,
		.table = table,
		.interval_ns = interval_ns,
		.ended_ns = waits->drain_began_ns,
		.tolerance_ns = interval_ns / TOLERATED_DIVISOR + skew_ns,
		.stretch = whole && length_ns ? (double)interval_ns / (double)length_ns : 1,
		.with_cgroups = table->wants->cgroups || table->wants->cgroups_in_passing,
		.measures = tick->measures,
	};

	if (!waits->followed)
		return;
	closing.readings = xcalloc(tick->measures, sizeof(*closing.readings));
	rank_users(&closing);
	vec_each(process, &table->changed)
		close_process(&closing, *process);
	if (waits->classified)
		post_sleepers(&closing);
	thread_waits_restart(waits, table);
	vec_free(&closing.cpus);
	free(closing.readings);
}

void thread_waits_restart(struct thread_waits *waits, struct task_table *table)
{
	struct cpu_user *user = waits->users;

	HASH_CLEAR(hh, waits->users);
	for (struct cpu_user *next; user; user = next) {
		next = user->hh.next;
		free(user);
	}
	vec_each(process, &table->changed)
		vec_each(thread, &(*process)->threads)
			(*thread)->wait.sums = 0;
	vec_free(&waits->sums);
	waits->began_ns = waits->drain_began_ns;
	waits->start_skew_ns = waits->drain_ended_ns - waits->drain_began_ns;
}
