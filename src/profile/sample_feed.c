#include "profile/sample_feed.h"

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

/* The samples of one thread on one CPU, from the sampled event or from the meter. */
struct stream {
	size_t ring;
	bool for_ipc;
	uint64_t id;
	uint64_t cycles, instructions;
};

struct thread {
	pid_t tid;
	unsigned described; /* the feed's count of losses, when its mappings were last known */
	VEC(struct stream) streams;
	UT_hash_handle hh;
};

struct sample_feed {
	struct sample_feed_request request;
	struct sample_feed_facts facts;
	struct sampler *sampler;
	struct thread *threads;
	uint64_t start_ns;
	bool introduced;
	bool awaits_exec;
	VEC(pid_t) exits; /* of processes, in this drain */
	bool has_lost;    /* records, and so perhaps mappings */
	unsigned losses;
	uint64_t repair_due;
	uint64_t opened_at;
	uint64_t forks, forks_at_check;
	bool cpus_refused;
};

static struct thread *find_thread(const struct sample_feed *feed, pid_t tid)
{
	struct thread *thread;

	HASH_FIND_INT(feed->threads, &tid, thread);
	return thread;
}

static struct thread *thread_of(struct sample_feed *feed, pid_t tid)
{
	struct thread *thread = find_thread(feed, tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->tid = tid;
		HASH_ADD_INT(feed->threads, tid, thread);
	}
	return thread;
}

static void free_thread(struct thread *thread)
{
	vec_free(&thread->streams);
	free(thread);
}

static void forget_thread(struct sample_feed *feed, pid_t tid)
{
	struct thread *thread = find_thread(feed, tid);

	if (thread) {
		HASH_DEL(feed->threads, thread);
		free_thread(thread);
	}
}

static bool open_sampler(struct sample_feed *feed, struct error *error)
{
	struct sampler_request *sampling = &feed->request.sampling;

	sampling->tracks = true;
	sampling->inherit = !feed->request.tid;
	if (sampler_open(&feed->sampler, sampling, error) && feed->request.or_clock) {
		feed->facts.refusal = *error;
		text_copy(sampling->name, sizeof(sampling->name), "cpu-clock");
		if (event_parse(&sampling->event, sampling->name, error))
			sampler_open(&feed->sampler, sampling, error);
	}
	text_copy(feed->facts.event, sizeof(feed->facts.event), sampling->name);
	feed->facts.asked_frequency = sampling->frequency ? sampling->frequency : SAMPLER_FREQUENCY;
	feed->facts.period = sampling->period;
	feed->facts.asked_precision = sampling->event.attr.precise_ip;
	return feed->sampler;
}

/* False for a failure that all threads would share. */
static bool attach(struct sample_feed *feed, pid_t tid, bool *any_sampled, struct error *error)
{
	bool sampled = !feed->request.tid || tid == feed->request.tid;
	int result = sampler_attach(feed->sampler, tid, sampled, error);
	bool no_descriptor = result == -EMFILE || result == -ENFILE;

	thread_of(feed, tid);
	*any_sampled |= sampled && !result;
	feed->facts.missed_threads += sampled && no_descriptor;
	return !result || result == -ESRCH || (no_descriptor && *any_sampled);
}

/* A thread that is born meanwhile inherits nothing if its parent was still to come: list again. */
static bool attach_all(struct sample_feed *feed, struct error *error)
{
	const struct sample_feed_request *request = &feed->request;
	proc_entries threads = { 0 };
	bool any_sampled = false, found_more = true;
	bool sound = attach(feed, request->tid ? request->tid : request->pid, &any_sampled, error);

	for (int listing = 0; sound && found_more && listing < MOST_LISTINGS; listing++) {
		found_more = false;
		threads.len = 0;
		if (!request->sampling.enable_on_exec)
			proc_list(request->pid, &threads);
		vec_each(entry, &threads) {
			if (!sound || find_thread(feed, entry->id))
				continue;
			found_more = true;
			sound = attach(feed, entry->id, &any_sampled, error);
		}
	}
	vec_free(&threads);
	return sound && any_sampled;
}

struct sample_feed *sample_feed_open(const struct sample_feed_request *request, struct error *error)
{
	struct sample_feed *feed = xcalloc(1, sizeof(*feed));
	struct proc_stat stat;

	feed->request = *request;
	feed->opened_at = now_ns();
	/* A held command is still a copy of ptop, and its exec will say what it is. */
	feed->introduced = feed->awaits_exec = request->sampling.enable_on_exec;
	if (proc_read_stat(request->pid, request->tid, &stat))
		feed->start_ns = stat.start_ns;
	if (open_sampler(feed, error) && attach_all(feed, error))
		return feed;
	sample_feed_close(feed);
	return NULL;
}

void sample_feed_close(struct sample_feed *feed)
{
	if (!feed)
		return;
	struct thread *thread = feed->threads;

	HASH_CLEAR(hh, feed->threads);
	for (struct thread *next; thread; thread = next) {
		next = thread->hh.next;
		free_thread(thread);
	}
	sampler_close(feed->sampler);
	vec_free(&feed->exits);
	free(feed);
}

/* Tells from /proc what the kernel's records of a process would have told. */
static void describe(struct sample_feed *feed, pid_t pid, ring_record_visitor *visit, void *context)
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
		thread_of(feed, entry->id)->described = feed->losses;
		alive = alive || stat.state == 'Z' ? alive : entry->id;
		visit(&name, context);
	}
	vec_free(&threads);
	if (alive)
		maps_each(pid, alive, visit, context);
}

/* False for a repeat: a thread that was born during the attach may have an event and inherit one.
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

static void pass_on(struct sample_feed *feed, struct ring_record *record,
		    ring_record_visitor *visit, void *context)
{
	if (record->of_cpu && (record->tid <= 0 || !find_thread(feed, record->tid)))
		return;
	if (record->kind == RECORD_SAMPLE) {
		struct thread *thread = thread_of(feed, record->tid);

		if (thread->described != feed->losses)
			describe(feed, record->pid, visit, context);
		thread->described = feed->losses;
		/* A CPU's sample has replaced this one, which must not pass for the meter's. */
		if (record->for_ipc && !record->sample.has_counts)
			return;
		feed->facts.sampled_events += record->for_ipc ? 0 : record->sample.period;
		if (!record->of_cpu && !accept_sample(thread, record))
			return;
	} else if (record->kind == RECORD_FORK) {
		unsigned parents = thread_of(feed, record->parent.tid)->described;

		thread_of(feed, record->tid)->described = parents;
		feed->forks += !feed->request.tid;
	} else if (record->kind == RECORD_EXIT) {
		forget_thread(feed, record->tid);
		if (record->tid == record->pid && !feed->request.tid)
			*vec_push(&feed->exits) = record->pid;
	} else if (record->kind == RECORD_NAME) {
		thread_of(feed, record->tid);
	}
	feed->awaits_exec = false;
	feed->has_lost |= record->kind == RECORD_LOST;
	visit(record, context);
}

/* The kernel reports the exec of a set-user-id program as an exit, and samples it no further. */
static void count_escapes(struct sample_feed *feed)
{
	struct proc_stat stat;

	vec_each(pid, &feed->exits)
		feed->facts.escapes += !find_thread(feed, *pid) &&
				       proc_read_stat(*pid, *pid, &stat) && !stat.exiting;
	feed->exits.len = 0;
}

/* Each new thread ends with part of a period that no sample stands for. */
static uint64_t unsampled_events(const struct sample_feed *feed,
				 const struct sample_feed_facts *facts, uint64_t count)
{
	uint64_t missing = excess(count, facts->sampled_events);

	if (feed->forks < MANY_THREADS)
		return 0;
	/* A clock also counts in the modes that it does not sample, and while its timer is late. */
	if (event_is_clock(&feed->request.sampling.event)) {
		uint64_t period =
			facts->period ? facts->period : NS_PER_S / facts->totals.frequency;

		return missing / period < feed->forks ? missing : feed->forks * period;
	}
	/* These leave a gap too, and have notes of their own. */
	return facts->totals.lost || facts->totals.throttles ? 0 : missing;
}

double sample_feed_shortfall(const struct sample_feed_facts *facts)
{
	double missing = (double)facts->unsampled_events;
	double all = missing + (double)facts->sampled_events;

	return missing > LEAST_SHORTFALL * all ? missing / all : 0;
}

/* Sampling whole CPUs interrupts every other program too, so it waits until it is needed. */
static void check_for_brief_threads(struct sample_feed *feed)
{
	if (feed->facts.by_cpu || feed->cpus_refused ||
	    feed->forks < feed->forks_at_check + MANY_THREADS)
		return;
	struct sample_feed_facts facts = sample_feed_facts(feed);

	feed->forks_at_check = feed->forks;
	if (sample_feed_shortfall(&facts) <= 0)
		return;
	feed->facts.unsampled_events = facts.unsampled_events;
	feed->facts.by_cpu = sampler_add_cpus(feed->sampler);
	feed->cpus_refused = !feed->facts.by_cpu;
}

void sample_feed_drain(struct sample_feed *feed, ring_record_visitor *visit, void *context)
{
	struct ring_record record;

	if (!feed->introduced)
		describe(feed, feed->request.pid, visit, context);
	feed->introduced = true;
	while (sampler_next(feed->sampler, &record)) {
		pass_on(feed, &record, visit, context);
		if (feed->has_lost && now_ns() >= feed->repair_due) {
			feed->losses++;
			feed->has_lost = false;
			feed->repair_due = now_ns() + PAUSE_BETWEEN_REPAIRS;
		}
	}
	count_escapes(feed);
	check_for_brief_threads(feed);
}

uint64_t sample_feed_next_drain(const struct sample_feed *feed)
{
	uint64_t now = now_ns();
	uint64_t period = MAX(FIRST_DRAIN_PERIOD, (now - feed->opened_at) / DRAINS_IN_A_RUN);

	if (feed->facts.by_cpu || feed->cpus_refused)
		return now + SAMPLE_FEED_DRAIN_PERIOD;
	return now + MIN(period, SAMPLE_FEED_DRAIN_PERIOD);
}

struct sample_feed_facts sample_feed_facts(const struct sample_feed *feed)
{
	struct sample_feed_facts facts = feed->facts;
	uint64_t count;

	facts.totals = sampler_totals(feed->sampler, &count);
	if (!facts.by_cpu)
		facts.unsampled_events = unsampled_events(feed, &facts, count);
	facts.escapes += feed->awaits_exec; /* a command that is one gives no record at all */
	return facts;
}

const struct sampler *sample_feed_sampler(const struct sample_feed *feed)
{
	return feed->sampler;
}

bool sample_feed_is_over(const struct sample_feed *feed)
{
	const struct sample_feed_request *request = &feed->request;
	struct proc_stat stat;

	/* A thread's own file: the process's would add up all its threads. */
	if (!proc_read_stat(request->pid, request->tid ? request->tid : request->pid, &stat))
		return true;
	return stat.start_ns != feed->start_ns ||
	       (stat.state == 'Z' && (request->tid || stat.threads <= 1));
}
