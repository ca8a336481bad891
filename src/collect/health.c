#include "collect/health.h"

#include <sys/param.h>

#include "collect/split.h"
#include "counter/probe.h"
#include "util/clock.h"

#define CHECK_PAUSE (2 * NS_PER_S)
#define LONGEST_PROBE_PAUSE (30 * NS_PER_S)
#define DOUBT_TICKS 30
#define ENOUGH_TO_JUDGE_NS (10 * NS_PER_MS)
#define ENOUGH_TO_JUDGE_ZERO_NS NS_PER_MS
#define STARVED 100 /* times as long enabled as running */

static void probe_counter(struct counter_health *counter, const struct event *event,
			  const struct core_pmus *cores)
{
	struct proof proof = probe_core_event(event, cores);

	counter->probed = true;
	counter->faulty = finding_is_faulty(proof.finding);
	counter->never_runs = proof.finding == FOUND_NEVER_SCHEDULED;
	counter->has_counted |= proof.counted > 0;
}

void health_examine(struct health *health, struct counter_set sets[SCOPE_COUNT],
		    const struct counter_set *in_use)
{
	const struct plan *plan = sets[0].plan;

	if (!health->counters.len)
		vec_extend(&health->counters, plan->counters.len);
	for (size_t i = 0; i < plan->counters.len; i++) {
		struct counter_health *counter = &health->counters.items[i];
		const struct event *event = &plan->counters.items[i].event;
		bool opens = false;

		for (int scope = 0; scope < SCOPE_COUNT; scope++) {
			counter->opens[scope] = sets[scope].members[i].status;
			counter->modes[scope] = event_mode(&sets[scope].members[i].event);
			opens |= counter->opens[scope] == PTOP_EXACT;
		}
		counter->faulty = false;
		if (opens && event->class == EVENT_CORE)
			probe_counter(counter, event, sets[0].cores);
		for (int scope = 0; counter->faulty && scope < SCOPE_COUNT; scope++)
			counter_set_distrust(&sets[scope], i);
	}
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		split_groups(&sets[scope], plan->groups.len);
	health->has_rivals = health->counts_tasks && split_around_rivals(&sets[SCOPE_TASK], in_use);
	health->reopen_due = now_ns() + CHECK_PAUSE;
}

void health_done(struct health *health)
{
	vec_free(&health->counters);
	*health = (struct health){ .probe_pause = 0 };
}

static bool opens_differently(const struct health *health, const struct counter_set *set)
{
	const struct plan *plan = set->plan;
	bool tried_software = false;

	for (size_t i = 0; i < plan->counters.len; i++) {
		const struct plan_counter *counter = &plan->counters.items[i];
		const struct counter_health *known = &health->counters.items[i];
		struct member member;

		/* Closing a tracepoint is slow, and a breakpoint takes a scarce register. */
		if (!(plan->groups.items[counter->group].scopes & SCOPE_BIT(set->scope)) ||
		    (known->opens[set->scope] == PTOP_EXACT &&
		     counter->event.class == EVENT_SOFTWARE &&
		     counter->event.attr.type != PERF_TYPE_SOFTWARE))
			continue;
		/* The kernel's own events that count everywhere are lost, or narrowed, together. */
		if (counter->event.attr.type == PERF_TYPE_SOFTWARE &&
		    known->opens[set->scope] == PTOP_EXACT &&
		    known->modes[set->scope] == MODE_ALL) {
			if (tried_software)
				continue;
			tried_software = !event_is_clock(&counter->event); /* It has no modes. */
		}
		member_prepare(&member, &counter->event, set->scope, set->cores);
		if (member.status != PTOP_UNMONITORED &&
		    (member.status != known->opens[set->scope] ||
		     event_mode(&member.event) != known->modes[set->scope]))
			return true;
	}
	return false;
}

static void add_over_targets(struct reading *sum, const struct tick *tick, size_t counter,
			     enum row_kind kind, bool judge_starved)
{
	for (size_t i = 0; i < tick->samples.len; i++) {
		const struct reading *reading = &tick_readings(tick, i)[INPUT_COUNT + counter];

		if (tick->samples.items[i].kind == kind && reading->status == PTOP_EXACT &&
		    (reading->running || judge_starved))
			reading_add(sum, reading);
	}
}

static bool counts_whenever_running(const struct event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE &&
	       (event->attr.config == PERF_COUNT_HW_CPU_CYCLES ||
		event->attr.config == PERF_COUNT_HW_INSTRUCTIONS);
}

static bool looks_wrong(struct counter_health *counter, const struct event *event, enum scope scope)
{
	struct reading sum = counter->unjudged[scope];
	bool counted_before = counter->counted_lately[scope];
	uint64_t enough_ns = !sum.raw && sum.running && counts_whenever_running(event)
				     ? ENOUGH_TO_JUDGE_ZERO_NS
				     : ENOUGH_TO_JUDGE_NS;
	bool starved = sum.enabled >= MAX(enough_ns, STARVED * sum.running);

	counter->has_counted |= sum.raw > 0;
	if (event->class != EVENT_CORE || (sum.running < enough_ns && !starved))
		return false;
	counter->unjudged[scope] = (struct reading){ 0 };
	counter->counted_lately[scope] = sum.raw > 0;
	/* No probe can check a raw code, but it is suspect if it has stopped counting. */
	if (!probe_can_force(event) && counted_before && !sum.raw)
		return true;
	return starved || probe_doubts(event, sum.raw, sum.running);
}

bool health_review(struct health *health, const struct counter_set *sets, struct tick *tick)
{
	const struct plan *plan = sets[0].plan;
	bool cause = false, may_recover = health->has_rivals;
	uint64_t now = now_ns();

	for (size_t i = 0; i < plan->counters.len; i++) {
		struct counter_health *counter = &health->counters.items[i];
		const struct event *event = &plan->counters.items[i].event;

		add_over_targets(&counter->unjudged[SCOPE_TASK], tick, i, ROW_THREAD,
				 health->counts_tasks);
		add_over_targets(&counter->unjudged[SCOPE_CPU], tick, i, ROW_CPU, true);
		bool odd = looks_wrong(counter, event, SCOPE_TASK);

		odd |= looks_wrong(counter, event, SCOPE_CPU);
		if (odd && !counter->doubt)
			health->probe_due = 0;
		counter->doubt = odd ? DOUBT_TICKS : counter->doubt - (counter->doubt > 0);
		cause |= odd;
		may_recover |= counter->faulty;
		/* A code that the CPU does not know opens too, and reads just like a rare event. */
		for (int scope = 0; event->raw && !counter->has_counted && scope < SCOPE_COUNT;
		     scope++)
			if (tick->counters[scope].items[i].status == PTOP_EXACT)
				tick->counters[scope].items[i].status = PTOP_UNRELIABLE;
	}
	if ((cause || may_recover) && now >= health->probe_due) {
		/* A quiet target can look wrong for ever, so the pause between probes grows. */
		health->probe_pause = MIN(health->probe_pause + CHECK_PAUSE,
					  may_recover ? 2 * CHECK_PAUSE : LONGEST_PROBE_PAUSE);
		health->probe_due = now + health->probe_pause;
		return true;
	}
	if (now < health->reopen_due)
		return false;
	health->reopen_due = now + CHECK_PAUSE;
	return opens_differently(health, &sets[SCOPE_TASK]) ||
	       opens_differently(health, &sets[SCOPE_CPU]);
}

void health_check_counts(struct health *health, const struct counter_set *set, struct tick *tick)
{
	const struct plan *plan = set->plan;

	if (!health->counters.len)
		vec_extend(&health->counters, plan->counters.len);
	for (size_t i = 0; i < plan->counters.len; i++) {
		struct counter_health *counter = &health->counters.items[i];
		const struct event *event = &plan->counters.items[i].event;
		struct reading sum = { 0 };

		add_over_targets(&sum, tick, i, set->scope == SCOPE_CPU ? ROW_CPU : ROW_TOTAL,
				 false);
		if (event->class != EVENT_CORE || !sum.running ||
		    (sum.raw && !probe_doubts(event, sum.raw, sum.running)))
			continue;
		if (!counter->probed)
			probe_counter(counter, event, set->cores);
		if (counter->faulty)
			tick->counters[set->scope].items[i].status = PTOP_UNRELIABLE;
	}
}
