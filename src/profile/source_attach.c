#include "profile/source_attach.h"

#include <errno.h>
#include <unistd.h>

#include "counter/kernel.h"
#include "counter/target.h"
#include "host/proc.h"
#include "profile/trace.h"
#include "util/file.h"
#include "util/text.h"

#define MOST_LISTINGS 4
#define PAUSE_BETWEEN_LISTINGS NS_PER_S
#define WAIT_STACK_BYTES 32768

/* A sample at each context switch gives the stack, and the switches' records give the time. */
static bool open_for_waits(struct sample_source *source, struct error *error)
{
	struct sampler_request *sampling = &source->request.sampling;
	long level = 0;

	if (source->request.target == SAMPLE_CPU)
		return fail(error,
			    "a thread that waits is on no CPU (choose a process or a cgroup)");
	text_copy(sampling->name, sizeof(sampling->name), "off-cpu");
	sampling->frequency = 0;
	sampling->period = 1;
	sampling->callers = sampling->switches = source->facts.off_cpu = true;
	sampling->ipc = source->request.or_clock = false;
	if (!event_parse(&sampling->event, "context-switches:uk", error) ||
	    !trace_prepare_request(sampling, error))
		return false;
	/* A short period gets a small copy, but most programs switch rarely. */
	sampling->stack_bytes = sampling->stack_bytes ? WAIT_STACK_BYTES : 0;
	int result = sampler_open(&source->sampler, sampling, error);

	file_read_long(&level, "%s/proc/sys/kernel/perf_event_paranoid", kernel_root());
	if (result == -EACCES && level == 2)
		return fail(error,
			    "cannot sample where threads wait: that happens in the kernel, and "
			    "kernel.perf_event_paranoid is 2 (run with CAP_PERFMON, "
			    "or as root: sysctl kernel.perf_event_paranoid=1)");
	return !result;
}

static bool open_sampler(struct sample_source *source, struct error *error)
{
	struct sampler_request *sampling = &source->request.sampling;

	sampling->tracks = true;
	sampling->inherit = !source->request.tid;
	if (source->request.off_cpu) {
		open_for_waits(source, error);
	} else if (!trace_prepare_request(sampling, error)) {
		return false;
	} else if (sampler_open(&source->sampler, sampling, error) && source->request.or_clock) {
		source->facts.refusal = *error;
		text_copy(sampling->name, sizeof(sampling->name), "cpu-clock");
		if (event_parse(&sampling->event, sampling->name, error))
			sampler_open(&source->sampler, sampling, error);
	}
	text_copy(source->facts.event, sizeof(source->facts.event), sampling->name);
	source->facts.asked_frequency =
		sampling->frequency ? sampling->frequency : SAMPLER_FREQUENCY;
	source->facts.period = sampling->period;
	source->facts.copies_stacks = sampling->stack_bytes;
	source->facts.is_clock = event_is_clock(&sampling->event);
	source->facts.asked_precision = sampling->event.attr.precise_ip;
	return source->sampler;
}

struct attaching {
	bool any_sampled, found_more;
	struct error *error;
};

/* Returns the errno of a failure that all the process's threads would share, or 0. */
static int attach(struct sample_source *source, pid_t tid, struct attaching *attaching)
{
	if (find_thread(source, tid))
		return 0;
	bool sampled = !source->request.tid || tid == source->request.tid;
	int result = sampler_attach(source->sampler, tid, sampled, attaching->error);
	bool no_descriptor = result == -EMFILE || result == -ENFILE;

	thread_of(source, tid);
	attaching->found_more = true;
	attaching->any_sampled |= sampled && !result;
	source->facts.missed_threads += sampled && no_descriptor;
	return result == -ESRCH || (no_descriptor && attaching->any_sampled) ? 0 : result;
}

/* False for a failure that ends the sampling. */
static bool attach_process(struct sample_source *source, pid_t pid, bool is_named,
			   struct attaching *attaching)
{
	const struct sample_source_request *request = &source->request;
	pid_t first = request->tid ? request->tid : pid;
	bool is_new = !find_thread(source, first);
	int result = attach(source, first, attaching);
	proc_entries threads = { 0 };
	struct proc_stat stat;

	if (!request->sampling.enable_on_exec)
		proc_list(pid, &threads);
	vec_each(entry, &threads) {
		if (result)
			thread_of(source, entry->id);
		else if (is_new || !thread_of(source, first)->is_refused)
			result = attach(source, entry->id, attaching);
	}
	vec_free(&threads);
	if (result == -EACCES && !is_named) {
		thread_of(source, first)->is_refused = true;
		source->facts.refused_processes++;
		return true;
	}
	/* Until its exec, the command is a copy of ptop, so /proc has nothing useful on it. */
	if (is_new && !request->sampling.enable_on_exec)
		*vec_push(&source->undescribed) = pid;
	if (is_new && request->target == SAMPLE_TASKS && proc_read_stat(pid, first, &stat))
		*vec_push(&source->awaited) = (struct process){ pid, stat.start_ns };
	return !result;
}

/* A new task inherits no counters from a parent that is not yet attached, so they are listed again.
 */
static bool attach_processes(struct sample_source *source, struct attaching *attaching)
{
	const struct sample_source_request *request = &source->request;
	size_t named = request->target == SAMPLE_TASKS ? 1 + request->other_pid_count : 0;
	pid_list pids = { 0 };
	bool sound = true;

	attaching->found_more = true;
	for (int listing = 0; sound && attaching->found_more && listing < MOST_LISTINGS;
	     listing++) {
		attaching->found_more = false;
		pids.len = 0;
		target_list(request, &pids);
		for (size_t i = 0; sound && i < pids.len; i++)
			sound = attach_process(source, pids.items[i], i < named, attaching);
	}
	vec_free(&pids);
	source->listed_at = now_ns();
	return sound && attaching->any_sampled;
}

static int attach_cpus(struct sample_source *source, const char *name, struct error *error)
{
	const struct sample_source_request *request = &source->request;
	int cgroup = request->target == SAMPLE_CGROUP ? target_open_cgroup(request, error) : -1;

	if (request->target == SAMPLE_CGROUP && cgroup < 0)
		return -ENOENT;
	int result = sampler_attach_cpus(source->sampler,
					 request->target == SAMPLE_CPU ? request->cpu : ANY_CPU,
					 cgroup, name, error);

	if (cgroup >= 0)
		close(cgroup);
	if (result)
		return result;
	source->of_cpus = source->facts.by_cpu = true;
	source->hides_tasks = !proc_in_initial_namespace();
	source->listed_at = now_ns();
	/* A process is described at its first sample, as after a loss. One that waits has none. */
	source->losses = 1;
	if (request->off_cpu)
		target_list(request, &source->undescribed);
	return 0;
}

/* Whoever may not sample whole CPUs still gets their own processes in a cgroup or of a user. */
static bool attach_target(struct sample_source *source, struct error *error)
{
	enum sample_target target = source->request.target;
	struct error own = { "" };
	struct attaching attaching = { .error = target == SAMPLE_TASKS ? error : &own };
	char name[256];

	if (target == SAMPLE_TASKS)
		return attach_processes(source, &attaching);
	target_name(&source->request, name, sizeof(name));
	int result = attach_cpus(source, name, error);

	if (result != -EACCES || target == SAMPLE_CPU || target == SAMPLE_MACHINE)
		return !result;
	source->cpus_refused = true;
	if (attach_processes(source, &attaching))
		return true;
	if (source->facts.refused_processes)
		return fail(error,
			    "cannot sample %s: permission denied (sample your own "
			    "processes, or run as root)",
			    name);
	return *own.text ? fail(error, "%s", own.text)
			 : fail(error,
				"cannot sample %s: this user sees no such process (start "
				"one first, or run as root)",
				name);
}

/* A process can join a user or a cgroup without descending from any that is attached. */
void source_attach_newcomers(struct sample_source *source)
{
	struct error ignored;

	if (source->request.target != SAMPLE_TASKS && !source->of_cpus &&
	    source->now >= source->listed_at + PAUSE_BETWEEN_LISTINGS)
		attach_processes(source, &(struct attaching){ true, .error = &ignored });
}

bool source_attach(struct sample_source *source, struct error *error)
{
	return open_sampler(source, error) && attach_target(source, error);
}
