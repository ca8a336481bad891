#include "profile/intake.h"

#include <errno.h>
#include <uthash.h>

#include "host/proc.h"
#include "util/text.h"

#define MOST_LISTINGS 4
#define PAUSE_BETWEEN_REPAIRS NS_PER_S

/* The samples of one thread on one CPU, from the sampled event or from the meter. */
struct stream {
	size_t ring;
	bool for_ipc;
	uint64_t id;
	uint64_t cycles, instructions;
};

struct thread {
	pid_t tid;
	unsigned described; /* the intake's count of losses, when its mappings were last known */
	VEC(struct stream) streams;
	UT_hash_handle hh;
};

struct intake {
	struct intake_request request;
	struct intake_facts facts;
	struct sampler *sampler;
	struct thread *threads;
	uint64_t start_ns;
	bool introduced;
	bool has_lost; /* records, and so perhaps mappings */
	unsigned losses;
	uint64_t repair_due;
};

static struct thread *find_thread(const struct intake *intake, pid_t tid)
{
	struct thread *thread;

	HASH_FIND_INT(intake->threads, &tid, thread);
	return thread;
}

static struct thread *thread_of(struct intake *intake, pid_t tid)
{
	struct thread *thread = find_thread(intake, tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->tid = tid;
		HASH_ADD_INT(intake->threads, tid, thread);
	}
	return thread;
}

static void free_thread(struct thread *thread)
{
	vec_free(&thread->streams);
	free(thread);
}

static void forget_thread(struct intake *intake, pid_t tid)
{
	struct thread *thread = find_thread(intake, tid);

	if (thread) {
		HASH_DEL(intake->threads, thread);
		free_thread(thread);
	}
}

static bool open_sampler(struct intake *intake, struct error *error)
{
	struct sampler_request *sampling = &intake->request.sampling;

	sampling->tracks = true;
	sampling->inherit = !intake->request.tid;
	if (sampler_open(&intake->sampler, sampling, error) && intake->request.or_clock) {
		intake->facts.refusal = *error;
		text_copy(sampling->name, sizeof(sampling->name), "cpu-clock");
		if (event_parse(&sampling->event, sampling->name, error))
			sampler_open(&intake->sampler, sampling, error);
	}
	text_copy(intake->facts.event, sizeof(intake->facts.event), sampling->name);
	intake->facts.asked_frequency =
		sampling->frequency ? sampling->frequency : SAMPLER_FREQUENCY;
	intake->facts.period = sampling->period;
	return intake->sampler;
}

/* False for a failure that all threads would share. */
static bool attach(struct intake *intake, pid_t tid, bool *any_sampled, struct error *error)
{
	bool sampled = !intake->request.tid || tid == intake->request.tid;
	int result = sampler_attach(intake->sampler, tid, sampled, error);
	bool no_descriptor = result == -EMFILE || result == -ENFILE;

	thread_of(intake, tid);
	*any_sampled |= sampled && !result;
	intake->facts.missed_threads += sampled && no_descriptor;
	return !result || result == -ESRCH || (no_descriptor && *any_sampled);
}

/* A thread that is born meanwhile inherits nothing if its parent was still to come: list again. */
static bool attach_all(struct intake *intake, struct error *error)
{
	const struct intake_request *request = &intake->request;
	proc_entries threads = { 0 };
	bool any_sampled = false, found_more = true;
	bool sound =
		attach(intake, request->tid ? request->tid : request->pid, &any_sampled, error);

	for (int listing = 0; sound && found_more && listing < MOST_LISTINGS; listing++) {
		found_more = false;
		threads.len = 0;
		if (!request->sampling.enable_on_exec)
			proc_list(request->pid, &threads);
		vec_each(entry, &threads) {
			if (!sound || find_thread(intake, entry->id))
				continue;
			found_more = true;
			sound = attach(intake, entry->id, &any_sampled, error);
		}
	}
	vec_free(&threads);
	return sound && any_sampled;
}

struct intake *intake_open(const struct intake_request *request, struct error *error)
{
	struct intake *intake = xcalloc(1, sizeof(*intake));
	struct proc_stat stat;

	intake->request = *request;
	/* A held command is still a copy of ptop, and its exec will say what it is. */
	intake->introduced = request->sampling.enable_on_exec;
	if (proc_read_stat(request->pid, request->tid, &stat))
		intake->start_ns = stat.start_ns;
	if (open_sampler(intake, error) && attach_all(intake, error))
		return intake;
	intake_close(intake);
	return NULL;
}

void intake_close(struct intake *intake)
{
	if (!intake)
		return;
	struct thread *thread = intake->threads;

	HASH_CLEAR(hh, intake->threads);
	for (struct thread *next; thread; thread = next) {
		next = thread->hh.next;
		free_thread(thread);
	}
	sampler_close(intake->sampler);
	free(intake);
}

/* Tells from /proc what the kernel's records of a process would have told. */
static void describe(struct intake *intake, pid_t pid, ring_record_visitor *visit, void *context)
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
		thread_of(intake, entry->id)->described = intake->losses;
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

static void pass_on(struct intake *intake, struct ring_record *record, ring_record_visitor *visit,
		    void *context)
{
	if (record->kind == RECORD_SAMPLE) {
		struct thread *thread = thread_of(intake, record->tid);

		if (thread->described != intake->losses)
			describe(intake, record->pid, visit, context);
		thread->described = intake->losses;
		if (!accept_sample(thread, record))
			return;
	} else if (record->kind == RECORD_FORK) {
		unsigned parents = thread_of(intake, record->parent.tid)->described;

		thread_of(intake, record->tid)->described = parents;
	} else if (record->kind == RECORD_EXIT) {
		forget_thread(intake, record->tid);
	}
	intake->has_lost |= record->kind == RECORD_LOST;
	visit(record, context);
}

void intake_drain(struct intake *intake, ring_record_visitor *visit, void *context)
{
	struct ring_record record;

	if (!intake->introduced)
		describe(intake, intake->request.pid, visit, context);
	intake->introduced = true;
	while (sampler_next(intake->sampler, &record)) {
		pass_on(intake, &record, visit, context);
		if (intake->has_lost && now_ns() >= intake->repair_due) {
			intake->losses++;
			intake->has_lost = false;
			intake->repair_due = now_ns() + PAUSE_BETWEEN_REPAIRS;
		}
	}
}

struct intake_facts intake_facts(const struct intake *intake)
{
	struct intake_facts facts = intake->facts;

	facts.totals = sampler_totals(intake->sampler);
	return facts;
}

const struct sampler *intake_sampler(const struct intake *intake)
{
	return intake->sampler;
}

bool intake_is_over(const struct intake *intake)
{
	const struct intake_request *request = &intake->request;
	struct proc_stat stat;

	/* A thread's own file: the process's would add up all its threads. */
	if (!proc_read_stat(request->pid, request->tid ? request->tid : request->pid, &stat))
		return true;
	return stat.start_ns != intake->start_ns ||
	       (stat.state == 'Z' && (request->tid || stat.threads <= 1));
}
