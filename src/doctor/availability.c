#include "doctor/availability.h"

#include "counter/kernel.h"

void availability_init(struct availability *availability)
{
	*availability = (struct availability){ .cores.count = 0 };
	examine(&availability->examination, kernel_root(), true);
	core_pmus_read(&availability->cores, kernel_root());
}

void availability_done(struct availability *availability)
{
	vec_free(&availability->known);
}

static enum finding probe(const struct availability *availability, const struct event *event)
{
	const struct examination *examination = &availability->examination;
	enum finding cycles = examination->events[EXAMINED_CYCLES].proof.finding;
	struct pmu pmu;
	bool package = *event->pmu && pmu_read(&pmu, kernel_root(), event->pmu) && pmu.package;
	struct proof proof =
		probe_can_force(event) || event->raw
			? probe_event(event, &availability->cores)
			: probe_open(event, package ? SCOPE_CPU : SCOPE_TASK, &availability->cores);

	/* An event that the known work cannot force is trusted only if cycles are. */
	if (proof.finding == FOUND_OK && event->class == EVENT_CORE && !proof.counted &&
	    cycles <= FOUND_READS_ZERO)
		return event->raw ? FOUND_READS_ZERO : cycles;
	return diagnose_finding(examination, &proof);
}

enum finding availability_of(struct availability *availability, const struct event *event)
{
	/* Closing a tracepoint is slow, so only one is probed and its result serves for all. */
	bool tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT;

	vec_each(known, &availability->known)
		if ((event_same_source(&known->event, event) &&
		     event_same_levels(&known->event, event)) ||
		    (tracepoint && known->event.attr.type == PERF_TYPE_TRACEPOINT))
			return known->finding;
	enum finding finding = probe(availability, event);

	*vec_push(&availability->known) = (struct known_event){ *event, finding };
	return finding;
}
