#include "profile/sample_source.h"

#include <errno.h>
#include <sys/param.h>
#include <uthash.h>

#include "host/proc.h"
#include "util/text.h"

#define MOST_LISTINGS 4
#define PAUSE_BETWEEN_REPAIRS NS_PER_S
#define MANY_THREADS 16
#define LEAST_SHORTFALL 0.03
#define FIRST_DRAIN_PERIOD (5 * NS_PER_MS)
#define DRAINS_IN_A_RUN 100

/* The samples of one thread on one CPU, from the sampled event or from the IPC event. */
struct stream {
	size_t ring;
	bool for_ipc;
	uint64_t id;
	uint64_t cycles, instructions;
};

struct thread {
	pid_t tid;
	unsigned described; /* the source's count of losses, when its mappings were last known */
	VEC(struct stream) streams;
	UT_hash_handle hh;
};

struct sample_source {
	struct sample_source_request request;
	struct sample_source_facts facts;
	struct sampler *sampler;
	struct thread *threads;
	uint64_t start_ns;
	bool described;
	bool awaits_exec;
	VEC(pid_t) exits; /* of processes, in this drain */
	bool has_lost;    /* records, and so perhaps mappings */
	unsigned losses;
	uint64_t repair_due;
	uint64_t opened_at;
	uint64_t forks, forks_at_check;
	bool cpus_refused;
};

static struct thread *find_thread(const struct sample_source *source, pid_t tid)
{
	struct thread *thread;

	HASH_FIND_INT(source->threads, &tid, thread);
	return thread;
}

static struct thread *thread_of(struct sample_source *source, pid_t tid)
{
	struct thread *thread = find_thread(source, tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->tid = tid;
		HASH_ADD_INT(source->threads, tid, thread);
	}
	return thread;
}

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

static bool open_sampler(struct sample_source *source, struct error *error)
{
	struct sampler_request *sampling = &source->request.sampling;

	sampling->tracks = true;
	sampling->inherit = !source->request.tid;
	if (sampler_open(&source->sampler, sampling, error) && source->request.or_clock) {
		source->facts.refusal = *error;
		text_copy(sampling->name, sizeof(sampling->name), "cpu-clock");
		if (event_parse(&sampling->event, sampling->name, error))
			sampler_open(&source->sampler, sampling, error);
	}
	text_copy(source->facts.event, sizeof(source->facts.event), sampling->name);
	source->facts.asked_frequency =
		sampling->frequency ? sampling->frequency : SAMPLER_FREQUENCY;
	source->facts.period = sampling->period;
	source->facts.asked_precision = sampling->event.attr.precise_ip;
	return source->sampler;
}

/* False for a failure that all threads would share. */
static bool attach(struct sample_source *source, pid_t tid, bool *any_sampled, struct error *error)
{
	bool sampled = !source->request.tid || tid == source->request.tid;
	int result = sampler_attach(source->sampler, tid, sampled, error);
	bool no_descriptor = result == -EMFILE || result == -ENFILE;

	thread_of(source, tid);
	*any_sampled |= sampled && !result;
	source->facts.missed_threads += sampled && no_descriptor;
	return !result || result == -ESRCH || (no_descriptor && *any_sampled);
}

/*
 * A new thread inherits no counters from a parent that is not yet attached, so the threads are
 * listed again.
 */
static bool attach_all(struct sample_source *source, struct error *error)
{
	const struct sample_source_request *request = &source->request;
	proc_entries threads = { 0 };
	bool any_sampled = false, found_more = true;
	bool sound =
		attach(source, request->tid ? request->tid : request->pid, &any_sampled, error);

	for (int listing = 0; sound && found_more && listing < MOST_LISTINGS; listing++) {
		found_more = false;
		threads.len = 0;
		if (!request->sampling.enable_on_exec)
			proc_list(request->pid, &threads);
		vec_each(entry, &threads) {
			if (!sound || find_thread(source, entry->id))
				continue;
			found_more = true;
			sound = attach(source, entry->id, &any_sampled, error);
		}
	}
	vec_free(&threads);
	return sound && any_sampled;
}

struct sample_source *sample_source_open(const struct sample_source_request *request,
					 struct error *error)
{
	struct sample_source *source = xcalloc(1, sizeof(*source));
	struct proc_stat stat;

	source->request = *request;
	source->opened_at = now_ns();
	/* Until its exec, the command is a copy of ptop, so /proc has nothing useful on it. */
	source->described = source->awaits_exec = request->sampling.enable_on_exec;
	if (proc_read_stat(request->pid, request->tid, &stat))
		source->start_ns = stat.start_ns;
	if (open_sampler(source, error) && attach_all(source, error))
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
	free(source);
}

/* Makes records of a process's thread names and mappings from /proc. */
static void describe(struct sample_source *source, pid_t pid, ring_record_visitor *visit,
		     void *context)
{
	proc_entries threads = { 0 };
	struct proc_stat stat;
	pid_t alive = 0;

	proc_list(pid, &threads);
	vec_each(entry, &threads) {
		struct ring_record name = {
			.kind = RECORD_NAME, .pid = pid, .tid = entry->id, .name = stat.name
		};

		if (!proc_read_stat(pid, entry->id, &stat))
			continue;
		thread_of(source, entry->id)->described = source->losses;
		alive = alive || stat.state == 'Z' ? alive : entry->id;
		visit(&name, context);
	}
	vec_free(&threads);
	if (alive)
		maps_each(pid, alive, visit, context);
}

/*
 * Returns false for a duplicate. A thread that starts during the attach may have both its own event
 * and an inherited one.
 */
static bool accept_sample(struct thread *thread, struct ring_record *record)
{
	struct stream *stream = NULL;

	vec_each(each, &thread->streams)
		if (each->ring == record->ring && each->for_ipc == record->for_ipc)
			stream = each;
	if (!stream) {
		stream = vec_push(&thread->streams);
		*stream = (struct stream){ record->ring, record->for_ipc, record->id };
	}
	if (stream->id != record->id)
		return false;
	struct stream before = *stream;

	stream->cycles = record->sample.cycles;
	stream->instructions = record->sample.instructions;
	record->sample.has_counts &= before.cycles && stream->cycles > before.cycles &&
				     stream->instructions >= before.instructions;
	record->sample.cycles -= before.cycles;
	record->sample.instructions -= before.instructions;
	return true;
}

static void pass_on(struct sample_source *source, struct ring_record *record,
		    ring_record_visitor *visit, void *context)
{
	if (record->of_cpu && (record->tid <= 0 || !find_thread(source, record->tid)))
		return;
	if (record->kind == RECORD_SAMPLE) {
		struct thread *thread = thread_of(source, record->tid);

		if (thread->described != source->losses)
			describe(source, record->pid, visit, context);
		thread->described = source->losses;
		/* A CPU's sample has replaced this one, which must not pass for an IPC sample. */
		if (record->for_ipc && !record->sample.has_counts)
			return;
		source->facts.sampled_events += record->for_ipc ? 0 : record->sample.period;
		if (!record->of_cpu && !accept_sample(thread, record))
			return;
	} else if (record->kind == RECORD_FORK) {
		unsigned parents = thread_of(source, record->parent.tid)->described;

		thread_of(source, record->tid)->described = parents;
		source->forks += !source->request.tid;
	} else if (record->kind == RECORD_EXIT) {
		forget_thread(source, record->tid);
		if (record->tid == record->pid && !source->request.tid)
			*vec_push(&source->exits) = record->pid;
	} else if (record->kind == RECORD_NAME) {
		thread_of(source, record->tid);
	}
	source->awaits_exec = false;
	source->has_lost |= record->kind == RECORD_LOST;
	visit(record, context);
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

	if (source->forks < MANY_THREADS)
		return 0;
	/* A clock also counts in the modes that it does not sample, and while its timer is late. */
	if (event_is_clock(&source->request.sampling.event)) {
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

	if (!source->described)
		describe(source, source->request.pid, visit, context);
	source->described = true;
	while (sampler_next(source->sampler, &record)) {
		pass_on(source, &record, visit, context);
		if (source->has_lost && now_ns() >= source->repair_due) {
			source->losses++;
			source->has_lost = false;
			source->repair_due = now_ns() + PAUSE_BETWEEN_REPAIRS;
		}
	}
	count_privileged_execs(source);
	check_for_brief_threads(source);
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

bool sample_source_is_over(const struct sample_source *source)
{
	const struct sample_source_request *request = &source->request;
	struct proc_stat stat;

	/* A thread's own file: the process's would add up all its threads. */
	if (!proc_read_stat(request->pid, request->tid ? request->tid : request->pid, &stat))
		return true;
	return stat.start_ns != source->start_ns ||
	       (stat.state == 'Z' && (request->tid || stat.threads <= 1));
}
