#include "profile/sample_source.h"

#include <sys/param.h>
#include <unistd.h>

#include "host/proc.h"
#include "profile/sleeper.h"
#include "profile/source_attach.h"

#define PAUSE_BETWEEN_REPAIRS NS_PER_S
#define PAUSE_BETWEEN_OWNER_CHECKS (100 * NS_PER_MS)
#define LONGEST_EXIT (100 * NS_PER_MS)
#define MANY_THREADS 16
#define LEAST_SHORTFALL 0.03
#define FIRST_DRAIN_PERIOD (5 * NS_PER_MS)
#define DRAINS_IN_A_RUN 100

static void free_thread(struct thread *thread)
{
	vec_free(&thread->streams);
	free(thread);
}

static void forget_thread(struct sample_source *source, pid_t tid)
{
	struct thread *thread = find_thread(source, tid);

	if (thread) {
		HASH_DEL(source->threads, thread);
		free_thread(thread);
	}
}

struct sample_source *sample_source_open(const struct sample_source_request *request,
					 struct error *error)
{
	struct sample_source *source = xcalloc(1, sizeof(*source));

	source->request = *request;
	if (request->target != SAMPLE_TASKS)
		source->request.tid = 0;
	source->opened_at = now_ns();
	source->awaits_exec = request->sampling.enable_on_exec;
	if (source_attach(source, error))
		return source;
	sample_source_close(source);
	return NULL;
}

void sample_source_close(struct sample_source *source)
{
	if (!source)
		return;
	struct thread *thread = source->threads;

	HASH_CLEAR(hh, source->threads);
	for (struct thread *next; thread; thread = next) {
		next = thread->hh.next;
		free_thread(thread);
	}
	sampler_close(source->sampler);
	vec_free(&source->exits);
	vec_free(&source->cpus.streams);
	vec_free(&source->awaited);
	vec_free(&source->undescribed);
	vec_free(&source->held_exits);
	free(source);
}

static void give(struct sample_source *source, const struct ring_record *record)
{
	source->visit(record, source->context);
}

/* Makes records of a process's thread names and mappings from /proc, and perhaps of its waits. */
static void describe(struct sample_source *source, pid_t pid, bool with_waits)
{
	proc_entries threads = { 0 };
	pid_list sleepers = { 0 }, runners = { 0 };
	struct proc_stat stat;
	pid_t alive = 0;

	proc_list(pid, &threads);
	vec_each(entry, &threads) {
		struct ring_record name = {
			.kind = RECORD_NAME, .pid = pid, .tid = entry->id, .name = stat.name
		};

		if (!proc_read_stat(pid, entry->id, &stat))
			continue;
		struct thread *thread = thread_of(source, entry->id);

		thread->described = source->losses;
		thread->never_waits |= stat.kernel_thread || stat.state == 'Z' || pid == getpid();
		alive = alive || stat.state == 'Z' ? alive : entry->id;
		if (with_waits && !thread->never_waits &&
		    (!source->request.tid || source->request.tid == entry->id))
			*vec_push(stat.state == 'R' ? &runners : &sleepers) = entry->id;
		give(source, &name);
	}
	if (alive)
		maps_each(pid, alive, source->visit, source->context);
	source->facts.sleepers += sleepers.len;
	vec_each(tid, &sleepers)
		source->facts.unread_sleepers += !sleeper_describe(pid, *tid, source->listed_at,
								   sampler_attr(source->sampler),
								   source->visit, source->context);
	vec_each(tid, &runners)
		give(source, &(struct ring_record){ .kind = RECORD_SWITCH,
						    .misc = PERF_RECORD_MISC_SWITCH_OUT |
							    PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
						    .pid = pid,
						    .tid = *tid,
						    .time = source->listed_at,
						    .may_run = true });
	vec_free(&runners);
	vec_free(&sleepers);
	vec_free(&threads);
}

static void keep_described(struct sample_source *source, pid_t pid, struct thread *thread)
{
	if (thread->described != source->losses)
		describe(source, pid, false);
	thread->described = source->losses;
}

/* A process may change its user at any time. One that is gone keeps its last, or its parent's. */
static bool is_wanted(const struct sample_source *source, pid_t pid, struct thread *thread)
{
	uid_t uid;

	if (!source->of_cpus || source->request.target != SAMPLE_USER)
		return true;
	if (source->now >= thread->owner_due && proc_read_owner(pid, &uid))
		thread->is_users = uid == source->request.uid;
	if (source->now >= thread->owner_due)
		thread->owner_due = source->now + PAUSE_BETWEEN_OWNER_CHECKS;
	return thread->is_users;
}

/*
 * Returns false for a duplicate. A thread that starts during the attach may have both its own event
 * and an inherited one.
 */
static bool accept_once(struct thread *thread, struct ring_record *record)
{
	struct stream *stream = NULL;

	vec_each(each, &thread->streams)
		if (each->ring == record->ring && each->for_ipc == record->for_ipc)
			stream = each;
	if (!stream) {
		stream = vec_push(&thread->streams);
		*stream = (struct stream){ record->ring, record->for_ipc, record->id };
	}
	if (stream->id != record->id || record->kind != RECORD_SAMPLE)
		return stream->id == record->id;
	struct stream before = *stream;

	stream->cycles = record->sample.cycles;
	stream->instructions = record->sample.instructions;
	record->sample.has_counts &= before.cycles && stream->cycles > before.cycles &&
				     stream->instructions >= before.instructions;
	record->sample.cycles -= before.cycles;
	record->sample.instructions -= before.instructions;
	return true;
}

/* A task has no id while the CPU is idle, outside this PID namespace, and at its very end. */
static bool take_nameless(struct sample_source *source, struct ring_record *record)
{
	bool is_foreign = source->hides_tasks && !record->tid;

	if (!source->of_cpus || source->request.off_cpu || !accept_once(&source->cpus, record))
		return false;
	source->facts.foreign_samples += is_foreign && !record->for_ipc;
	return !is_foreign && source->request.target != SAMPLE_USER;
}

/* Takes a sample or a switch. Returns whether it is to be passed on. */
static bool take_sample(struct sample_source *source, struct ring_record *record)
{
	bool is_sample = record->kind == RECORD_SAMPLE;

	if (record->tid <= 0 || record->pid <= 0)
		return take_nameless(source, record);
	if (record->of_cpu && !find_thread(source, record->tid))
		return false;
	struct thread *thread = thread_of(source, record->tid);
	bool ends_wait = !is_sample && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	/* A CPU's sample has replaced this one, which must not pass for an IPC sample. */
	bool is_replaced = record->for_ipc && !record->sample.has_counts;
	bool wanted = is_wanted(source, record->pid, thread);

	if (is_sample && wanted && !record->for_ipc)
		source->facts.sampled_events += record->sample.period;
	if (is_replaced ||
	    (!record->of_cpu && !accept_once(source->of_cpus ? &source->cpus : thread, record)) ||
	    (!wanted && !ends_wait))
		return false;
	if (!ends_wait)
		keep_described(source, record->pid, thread);
	return !source->request.off_cpu || !thread->never_waits;
}

static void give_exit(struct sample_source *source, const struct held_exit *exit)
{
	const struct thread *thread = find_thread(source, exit->tid);

	if (!thread || !thread->exit_is_held)
		return;
	forget_thread(source, exit->tid);
	give(source, &(struct ring_record){ .kind = RECORD_EXIT,
					    .pid = exit->pid,
					    .tid = exit->tid,
					    .parent = { exit->parent_pid, exit->parent_tid } });
}

static void give_held_exits(struct sample_source *source)
{
	size_t kept = 0;

	vec_each(exit, &source->held_exits) {
		if (exit->due <= source->now)
			give_exit(source, exit);
		else
			source->held_exits.items[kept++] = *exit;
	}
	source->held_exits.len = kept;
}

/* Returns whether it is to be passed on now. */
static bool take_exit(struct sample_source *source, const struct ring_record *record)
{
	if (source->of_cpus) {
		struct thread *thread = thread_of(source, record->tid);

		thread->exit_is_held = thread->never_waits = true;
		*vec_push(&source->held_exits) =
			(struct held_exit){ record->pid, record->tid, record->parent.pid,
					    record->parent.tid, now_ns() + LONGEST_EXIT };
		return false;
	}
	forget_thread(source, record->tid);
	if (record->tid == record->pid && !source->request.tid)
		*vec_push(&source->exits) = record->pid;
	return true;
}

/* An id can come back while its exit is held: by a fork, or by the exec of another thread. */
static struct thread *revive(struct sample_source *source, const struct ring_record *record)
{
	struct thread *thread = thread_of(source, record->tid);

	if (thread->exit_is_held)
		thread->exit_is_held = thread->never_waits = false;
	return thread;
}

static void take_fork(struct sample_source *source, const struct ring_record *record)
{
	struct thread *parent = thread_of(source, record->parent.tid);

	/* The child has its parent's mappings, and may be gone before /proc is read for it. */
	if (source->of_cpus && record->parent.pid > 0 &&
	    is_wanted(source, record->parent.pid, parent))
		keep_described(source, record->parent.pid, parent);
	struct thread *child = revive(source, record);

	child->described = parent->described;
	child->is_users = parent->is_users;
	child->never_waits = parent->never_waits;
	source->forks += !source->request.tid;
}

static void take_name(struct sample_source *source, const struct ring_record *record)
{
	if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		thread_of(source, record->tid);
		return;
	}
	struct thread *thread = revive(source, record);

	/* All its mappings are yet to come. */
	thread->described = source->losses;
	thread->owner_due = 0;
	thread->never_waits = false;
}

static void pass_on(struct sample_source *source, struct ring_record *record)
{
	bool passes = true;

	if (record->kind == RECORD_SAMPLE || record->kind == RECORD_SWITCH)
		passes = take_sample(source, record);
	else if (record->tid <= 0 && record->kind != RECORD_LOST && record->kind != RECORD_THROTTLE)
		passes = false;
	else if (record->kind == RECORD_FORK)
		take_fork(source, record);
	else if (record->kind == RECORD_EXIT)
		passes = take_exit(source, record);
	else if (record->kind == RECORD_NAME)
		take_name(source, record);
	if (!passes)
		return;
	source->awaits_exec = false;
	source->has_lost |= record->kind == RECORD_LOST;
	give(source, record);
}

/* The kernel reports the exec of a set-user-id program as an exit, and samples it no further. */
static void count_privileged_execs(struct sample_source *source)
{
	struct proc_stat stat;

	vec_each(pid, &source->exits)
		source->facts.privileged_execs += !find_thread(source, *pid) &&
						  proc_read_stat(*pid, *pid, &stat) &&
						  !stat.exiting;
	source->exits.len = 0;
}

/* Each new thread ends with part of a period that no sample stands for. */
static uint64_t unsampled_events(const struct sample_source *source,
				 const struct sample_source_facts *facts, uint64_t count)
{
	uint64_t missing = excess(count, facts->sampled_events);

	if (source->forks < MANY_THREADS || source->request.off_cpu)
		return 0;
	/* A clock also counts in the modes that it does not sample, and while its timer is late. */
	if (facts->is_clock) {
		uint64_t period =
			facts->period ? facts->period : NS_PER_S / facts->totals.frequency;

		return missing / period < source->forks ? missing : source->forks * period;
	}
	/* These leave a gap too, and have notes of their own. */
	return facts->totals.lost || facts->totals.throttles ? 0 : missing;
}

double sample_source_shortfall(const struct sample_source_facts *facts)
{
	double missing = (double)facts->unsampled_events;
	double all = missing + (double)facts->sampled_events;

	return missing > LEAST_SHORTFALL * all ? missing / all : 0;
}

/* Sampling whole CPUs interrupts every other program too, so it waits until it is needed. */
static void check_for_brief_threads(struct sample_source *source)
{
	if (source->facts.by_cpu || source->cpus_refused ||
	    source->forks < source->forks_at_check + MANY_THREADS)
		return;
	struct sample_source_facts facts = sample_source_facts(source);

	source->forks_at_check = source->forks;
	if (sample_source_shortfall(&facts) <= 0)
		return;
	source->facts.unsampled_events = facts.unsampled_events;
	source->facts.by_cpu = sampler_add_cpus(source->sampler);
	source->cpus_refused = !source->facts.by_cpu;
}

void sample_source_drain(struct sample_source *source, ring_record_visitor *visit, void *context)
{
	struct ring_record record;

	source->visit = visit;
	source->context = context;
	source->now = now_ns();
	vec_each(pid, &source->undescribed)
		describe(source, *pid, source->request.off_cpu);
	source->undescribed.len = 0;
	while (sampler_next(source->sampler, &record)) {
		pass_on(source, &record);
		if (source->has_lost && now_ns() >= source->repair_due) {
			source->losses++;
			source->has_lost = false;
			source->repair_due = now_ns() + PAUSE_BETWEEN_REPAIRS;
		}
	}
	give_held_exits(source);
	count_privileged_execs(source);
	check_for_brief_threads(source);
	source_attach_newcomers(source);
}

uint64_t sample_source_next_drain(const struct sample_source *source)
{
	uint64_t now = now_ns();
	uint64_t period = MAX(FIRST_DRAIN_PERIOD, (now - source->opened_at) / DRAINS_IN_A_RUN);

	if (source->facts.by_cpu || source->cpus_refused)
		return now + SAMPLE_SOURCE_DRAIN_PERIOD;
	return now + MIN(period, SAMPLE_SOURCE_DRAIN_PERIOD);
}

struct sample_source_facts sample_source_facts(const struct sample_source *source)
{
	struct sample_source_facts facts = source->facts;
	uint64_t count;

	facts.totals = sampler_totals(source->sampler, &count);
	/* A whole CPU's clock runs also while it is idle. */
	if (source->of_cpus && !facts.sampled_events && facts.totals.running_ns && facts.is_clock &&
	    source->request.target != SAMPLE_CGROUP)
		facts.totals.enabled_ns = facts.totals.running_ns = 0;
	if (!facts.by_cpu)
		facts.unsampled_events = unsampled_events(source, &facts, count);
	facts.privileged_execs +=
		source->awaits_exec; /* a command that is one gives no record at all */
	return facts;
}

const struct sampler *sample_source_sampler(const struct sample_source *source)
{
	return source->sampler;
}

static bool has_ended(const struct process *process, pid_t tid)
{
	struct proc_stat stat;

	/* A thread's own file: the process's would add up all its threads. */
	return !proc_read_stat(process->pid, tid ? tid : process->pid, &stat) ||
	       stat.start_ns != process->start_ns ||
	       (stat.state == 'Z' && (tid || stat.threads <= 1));
}

bool sample_source_is_over(struct sample_source *source)
{
	while (source->awaited.len &&
	       has_ended(&source->awaited.items[source->awaited.len - 1], source->request.tid))
		source->awaited.len--;
	return source->request.target == SAMPLE_TASKS && !source->awaited.len;
}
