#include "profile/run.h"

#include <sys/param.h>

#include "counter/kernel.h"
#include "counter/probe.h"
#include "process/child.h"
#include "process/descriptors.h"
#include "process/privilege.h"
#include "process/signals.h"
#include "profile/off_cpu.h"
#include "profile/summary.h"
#include "profile/target.h"
#include "util/text.h"

#define PAUSE_BETWEEN_LOOKS (250 * NS_PER_MS)

struct running {
	const struct profile_run *run;
	struct child child;
	struct sample_source *source;
	struct spaces spaces;
	struct stack_histogram histogram;
	struct waiters waiters;
	struct family_watch family;
	struct sample_source_facts facts;
	uint64_t began, duration_ns;
	bool sink_is_closed;
	struct profile_outcome outcome;
};

bool profile_choose_event(struct sample_source_request *request, bool wants_ipc,
			  struct error *error)
{
	struct sampler_request *sampling = &request->sampling;
	struct core_pmus cores;

	if (request->off_cpu)
		return true;
	core_pmus_read(&cores, kernel_root());
	enum finding cycles = probe_named("cycles", &cores).finding;

	sampling->ipc = wants_ipc && cycles == FOUND_OK &&
			probe_named("instructions", &cores).finding == FOUND_OK;
	if (!*sampling->name) {
		request->or_clock = cycles == FOUND_OK;
		text_copy(sampling->name, sizeof(sampling->name),
			  cycles == FOUND_OK ? "cycles" : "cpu-clock");
		return event_parse(&sampling->event, sampling->name, error);
	}
	struct event counted = sampling->event;

	counted.attr.precise_ip = 0; /* x86 grants it only to samples */
	/* A counter that opens and counts nothing would give an empty profile, as if all were well.
	 */
	if (counted.class == EVENT_CORE &&
	    finding_is_faulty(probe_can_force(&counted) ? probe_event(&counted, &cores).finding
							: cycles))
		return fail(error,
			    "cannot sample %s: it opens here, but does not count known work "
			    "(see `ptop doctor`, or sample cpu-clock)",
			    sampling->name);
	return true;
}

static bool start(struct running *running, struct error *error)
{
	const struct profile_run *run = running->run;
	struct sample_source_request request = run->request;

	if (run->command && !child_make(&running->child, run->command,
					run->command_output ? run->command_output : -1, error))
		return false;
	if (run->command && request.target == SAMPLE_TASKS) {
		request.pid = running->child.pid;
		request.sampling.enable_on_exec = true;
	}
	signals_catch();
	descriptors_raise_limit();
	family_watch_start(&running->family, &request);
	running->source = sample_source_open(&request, error);
	running->began = now_ns();
	if (running->source && run->sink)
		run->sink->start(run->sink->context, running->source);
	return running->source;
}

static void take_record(const struct ring_record *record, void *context)
{
	struct running *running = context;
	const struct record_sink *sink = running->run->sink;

	if (sink)
		trace_pass_on(&running->spaces, record, sink->put, sink->context);
	else if (running->run->request.off_cpu)
		waiters_add(&running->waiters, &running->histogram, &running->spaces, record);
	else
		stack_histogram_add(&running->histogram, &running->spaces, record);
}

static void drain(struct running *running)
{
	const struct record_sink *sink = running->run->sink;

	sample_source_drain(running->source, take_record, running);
	running->sink_is_closed = sink && !sink->end_round(sink->context);
}

static bool is_over(struct running *running, struct signals signals)
{
	/* Ctrl-C reaches a command too, and is for the command to act on. */
	if (signals.ending && (signals.from_kill || !running->child.pid)) {
		running->outcome.signal = signals.ending;
		return true;
	}
	if (!running->child.pid)
		return sample_source_is_over(running->source);
	child_reap_orphans(&running->child);
	return child_has_ended(&running->child);
}

static void sample_to_end(struct running *running)
{
	const struct profile_run *run = running->run;
	uint64_t began = running->began, ended = began, look_due = 0;
	uint64_t end = run->duration_ns ? began + run->duration_ns : NEVER;
	struct pollfd ring = { sampler_fd(sample_source_sampler(running->source)), POLLIN, 0 };

	drain(running);
	for (bool over = false; !over && !running->sink_is_closed && ended < end;) {
		uint64_t due = MIN(end, sample_source_next_drain(running->source));
		struct signals signals = signals_wait(&ring, 1, due);

		ended = now_ns();
		/* Stacks fill a ring many times a second, which is no reason to read /proc. */
		if (ring.revents != POLLIN || signals.ending || running->child.pid ||
		    ended >= look_due) {
			over = is_over(running, signals);
			look_due = ended + PAUSE_BETWEEN_LOOKS;
		}
		drain(running);
	}
	waiters_add_time(&running->waiters, &running->histogram, ended);
	waiters_add_unfinished(&running->waiters, &running->histogram);
	running->duration_ns = ended - began;
	running->facts = sample_source_facts(running->source);
	if (run->sink && !running->sink_is_closed)
		run->sink->finish(run->sink->context, running->facts.totals.lost);
}

/* Ends a command that outlived the sampling, and gives the status to exit with. */
static int finish_command(struct running *running)
{
	if (child_has_ended(&running->child))
		return child_reap(&running->child);
	child_stop(&running->child, NULL);
	/* Running out of the time that it was given is no failure of the command's. */
	return running->outcome.signal ? STATUS_SIGNALLED + running->outcome.signal : EXIT_SUCCESS;
}

static void make_profile(void *context)
{
	struct running *running = context;

	running->outcome.profile = summarize(&running->spaces.objects, &running->histogram, 1,
					     &running->facts, running->duration_ns);
}

struct profile_outcome profile_run(const struct profile_run *run, struct error *error)
{
	struct running running = { .run = run,
				   .histogram = { DEEPEST_STACK, run->by_process,
						  .of_waits = run->request.off_cpu } };
	struct profile_outcome *outcome = &running.outcome;

	spaces_init(&running.spaces, false);
	running.spaces.objects.lines = run->lines;
	outcome->status =
		start(&running, error) ? child_release(&running.child, error) : EXIT_FAILURE;
	bool started = !outcome->status;

	if (started)
		sample_to_end(&running);
	family_watch_end(&running.family, running.duration_ns, &running.facts);
	sample_source_close(running.source);
	if (running.child.pid && started)
		outcome->status = finish_command(&running);
	else if (running.child.pid)
		child_reap(&running.child);
	if (started && ((run->is_last && !privilege_keep(NEEDS_SYMBOLS, error)) ||
			!privilege_call_parser(make_profile, &running, error)))
		outcome->status = EXIT_FAILURE;
	stack_histogram_clear(&running.histogram);
	waiters_done(&running.waiters);
	spaces_done(&running.spaces);
	return *outcome;
}
