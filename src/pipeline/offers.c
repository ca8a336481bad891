#include "pipeline/offers.h"

#include "config/planner.h"
#include "config/screen_use.h"
#include "counter/kernel.h"
#include "util/clock.h"

#define RETRY_PAUSE (3 * NS_PER_S)

struct survey {
	struct offers *offers;
	struct core_pmus cores;
};

/* Groups that other programs keep from a task's counters still get their turn on a CPU. */
static bool core_works(const struct examination *examination)
{
	for (int i = EXAMINED_CYCLES; i <= EXAMINED_INSTRUCTIONS; i++) {
		enum finding finding = examination->events[i].proof.finding;

		if (finding == FOUND_OK ||
		    (finding == FOUND_NEVER_SCHEDULED && examination->counts_cpus))
			return true;
	}
	return false;
}

static bool opens(const struct event *event, enum scope scope, const struct core_pmus *cores)
{
	struct member member;

	member_prepare(&member, event, scope, cores);
	return member.status == PTOP_EXACT;
}

static bool counts(const struct plan *plan, size_t counter, enum scope scope, void *context)
{
	struct survey *survey = context;
	struct offers *offers = survey->offers;
	const struct event *event = &plan->counters.items[counter].event;

	if (event->encoded != PTOP_EXACT || (scope == SCOPE_CPU && !offers->basis.counts_cpus) ||
	    (event->class == EVENT_CORE && !offers->basis.core_works))
		return false;
	vec_each(missing, &offers->missing)
		if (missing->scope == scope && event_same_source(&missing->event, event))
			return false;
	if (opens(event, scope, &survey->cores))
		return true;
	*vec_push(&offers->missing) = (struct missing_event){ *event, scope };
	return false;
}

static void decide(struct offers *offers, const struct config *config)
{
	struct survey survey = { .offers = offers };
	struct error error;

	offers->hidden.len = offers->missing.len = 0;
	if (offers->basis.core_works)
		core_pmus_read(&survey.cores, kernel_root());
	vec_each(screen, &config->screens) {
		struct plan_request request = { .screen = screen->section->name,
						.scopes = ALL_SCOPES };
		struct plan *plan = plan_new(config, &request, &error);
		size_t known = offers->missing.len;
		/* A screen that cannot be planned is offered, so that choosing it tells why. */
		bool hidden = plan && !screen_is_of_use(config, plan, counts, &survey);

		*vec_push(&offers->hidden) = hidden;
		if (!hidden)
			offers->missing.len = known;
		plan_free(plan);
	}
}

static bool any_has_appeared(const struct offers *offers)
{
	struct core_pmus cores;

	if (!offers->missing.len)
		return false;
	core_pmus_read(&cores, kernel_root());
	vec_each(missing, &offers->missing)
		if (opens(&missing->event, missing->scope, &cores))
			return true;
	return false;
}

bool offers_review(struct offers *offers, const struct monitor *monitor)
{
	const struct examination *examination = &monitor->findings.examination;
	struct offer_basis basis = { core_works(examination), examination->counts_cpus,
				     monitor->reopenings };
	bool changed = offers->hidden.len != monitor->config->screens.len ||
		       basis.core_works != offers->basis.core_works ||
		       basis.counts_cpus != offers->basis.counts_cpus ||
		       basis.reopenings != offers->basis.reopenings;

	if (!changed && now_ns() < offers->retry_at)
		return false;
	offers->retry_at = now_ns() + RETRY_PAUSE;
	if (!changed && !any_has_appeared(offers))
		return false;
	offers->basis = basis;
	decide(offers, monitor->config);
	return true;
}

void offers_done(struct offers *offers)
{
	vec_free(&offers->hidden);
	vec_free(&offers->missing);
}
