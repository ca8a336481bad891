/* The state of a sample source, and how it opens a sampler on its target. Only the source uses it.
 */
#pragma once

#include <uthash.h>

#include "profile/target.h"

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
	bool is_refused; /* and so are the other threads of its process */
	bool is_users;   /* it belongs to the user who is sampled */
	uint64_t owner_due;
	bool never_waits; /* it has ended, or is the kernel's or ptop's */
	bool exit_is_held;
	UT_hash_handle hh;
};

struct process {
	pid_t pid;
	uint64_t start_ns;
};

/* A whole CPU also samples a thread after its exit record, so that is held back for a while. */
struct held_exit {
	pid_t pid, tid, parent_pid, parent_tid;
	uint64_t due;
};

struct sample_source {
	struct sample_source_request request;
	struct sample_source_facts facts;
	struct sampler *sampler;
	struct thread *threads;
	bool of_cpus;       /* whole CPUs are sampled, and no thread is attached */
	bool hides_tasks;   /* Those outside this PID namespace have the id 0, as idle CPUs do. */
	struct thread cpus; /* holds the streams of whole CPUs */
	VEC(struct process) awaited; /* the target ends with the last of these */
	pid_list undescribed;
	uint64_t listed_at;
	VEC(struct held_exit) held_exits;
	uint64_t now; /* when this drain began */
	ring_record_visitor *visit;
	void *context;
	bool awaits_exec;
	VEC(pid_t) exits; /* of processes, in this drain */
	bool has_lost;    /* records, and so perhaps mappings */
	unsigned losses;
	uint64_t repair_due;
	uint64_t opened_at;
	uint64_t forks, forks_at_check;
	bool cpus_refused;
};

static inline struct thread *find_thread(const struct sample_source *source, pid_t tid)
{
	struct thread *thread;

	HASH_FIND_INT(source->threads, &tid, thread);
	return thread;
}

static inline struct thread *thread_of(struct sample_source *source, pid_t tid)
{
	struct thread *thread = find_thread(source, tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->tid = tid;
		HASH_ADD_INT(source->threads, tid, thread);
	}
	return thread;
}

bool source_attach(struct sample_source *source, struct error *error);
void source_attach_newcomers(struct sample_source *source);
