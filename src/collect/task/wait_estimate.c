#include "collect/task/wait_estimate.h"

#include <string.h>
#include <sys/param.h>

#include "model/field.h"
#include "util/clock.h"

/* A cause that takes a tenth of the blocked time escapes this many looks once in 160 tries. */
#define LOOKS_TO_SETTLE 48
#define FEW_LOOKS_TO_SETTLE 2
#define LOOKS_TO_WEIGH_AN_EXCEPTION 8
#define ALL_SHARES 200
#define NEGLIGIBLE_DIVISOR 100 /* of the interval */

void wait_estimate_note(struct wait_estimate *estimate, enum wait_kind kind)
{
	if (kind <= WAIT_CPU || estimate->seen[kind] == UINT16_MAX)
		return;
	estimate->seen[kind]++;
	if (kind != estimate->latest_cause && estimate->like_looks >= LOOKS_TO_SETTLE)
		estimate->usual_cause = estimate->latest_cause;
	else if (kind != estimate->usual_cause)
		estimate->usual_cause = WAIT_NONE;
	estimate->like_looks =
		kind == estimate->latest_cause ? MIN(estimate->like_looks + 1, LOOKS_TO_SETTLE) : 0;
	estimate->has_varied |= estimate->latest_cause && kind != estimate->latest_cause;
	estimate->latest_cause = kind;
}

bool wait_estimate_is_settled(const struct wait_estimate *estimate, bool matters)
{
	return estimate->like_looks >=
	       (matters || estimate->has_varied ? LOOKS_TO_SETTLE : FEW_LOOKS_TO_SETTLE);
}

/*
 * The kernel adds a wait for a CPU to its total only when the wait ends. A thread that has not
 * slept was ready whenever it did not run. Any other that is ready now is taken to be halfway
 * through a wait like its others.
 */
static void find_ready_time(struct wait_estimate *estimate, const struct wait_evidence *evidence,
			    struct waits *waits)
{
	uint64_t off_ns = excess(evidence->lived_ns, evidence->cpu_ns);
	uint64_t negligible_ns = evidence->interval_ns / NEGLIGIBLE_DIVISOR;
	uint64_t ended_ns = MIN(excess(evidence->delay_ns, estimate->advance_ns), off_ns);
	uint64_t unfinished_ns = 0;

	if (evidence->kind == WAIT_CPU && estimate->kind == WAIT_CPU &&
	    evidence->sleeps == estimate->sleeps && evidence->sleeps != UINT64_MAX) {
		/* A running thread's CPU time trails the clock a little. */
		unfinished_ns = off_ns - ended_ns > negligible_ns ? off_ns - ended_ns : 0;
	} else if (evidence->kind == WAIT_CPU) {
		unfinished_ns = evidence->turns    ? MIN(evidence->delay_ns / evidence->turns / 2,
							 off_ns - ended_ns)
				: evidence->cpu_ns ? 0
						   : off_ns / 2;
		if (unfinished_ns > negligible_ns)
			waits->estimated |= INPUT_BIT(INPUT_RUN_DELAY);
		else
			unfinished_ns = 0;
	}
	estimate->advance_ns = unfinished_ns + (evidence->turns ? 0 : estimate->advance_ns);
	waits->ns[WAIT_CPU] = ended_ns + unfinished_ns;
}

static void update_shares(struct wait_estimate *estimate)
{
	unsigned looks = 0;

	for (int kind = WAIT_IO; kind < WAIT_KINDS; kind++)
		looks += estimate->seen[kind];
	/* A settled thread gets so few looks that one at a rare wait could claim a whole frame. */
	for (; estimate->usual_cause && looks < LOOKS_TO_WEIGH_AN_EXCEPTION; looks++)
		estimate->seen[estimate->usual_cause]++;
	estimate->usual_cause = WAIT_NONE;
	for (int kind = WAIT_IO; looks && kind < WAIT_KINDS; kind++)
		estimate->shares[kind] =
			(uint8_t)((ALL_SHARES * estimate->seen[kind] + looks / 2) / looks);
	memset(estimate->seen, 0, sizeof(estimate->seen));
}

struct waits wait_estimate_close(struct wait_estimate *estimate,
				 const struct wait_evidence *evidence)
{
	struct waits waits = { .ns[WAIT_NONE] = evidence->cpu_ns };
	unsigned shares = 0;

	find_ready_time(estimate, evidence, &waits);
	/* The look that ended the last interval tells how this one began. */
	if (estimate->kind > WAIT_CPU && estimate->seen[estimate->kind] < UINT16_MAX)
		estimate->seen[estimate->kind]++;
	wait_estimate_note(estimate, evidence->kind);
	update_shares(estimate);
	estimate->kind = evidence->kind;
	estimate->sleeps = evidence->sleeps;
	uint64_t blocked_ns = excess(evidence->lived_ns, evidence->cpu_ns + waits.ns[WAIT_CPU]);

	for (int kind = WAIT_IO; kind < WAIT_KINDS; kind++)
		shares += estimate->shares[kind];
	/* What is left of a busy thread's time is the error of the clocks. */
	if (blocked_ns <= evidence->interval_ns / NEGLIGIBLE_DIVISOR && evidence->kind == WAIT_CPU)
		return waits;
	for (int kind = WAIT_IO; shares && kind < WAIT_KINDS; kind++)
		waits.ns[kind] = blocked_ns * estimate->shares[kind] / shares;
	if (!shares)
		waits.ns[WAIT_UNKNOWN] = blocked_ns;
	waits.estimated |= BLOCKED_INPUTS;
	return waits;
}
