#include "model/waits.h"

#include "model/tick.h"
#include "util/clock.h"

void waits_add(struct waits *sum, const struct waits *term)
{
	for (int kind = 0; kind < WAIT_KINDS; kind++)
		sum->ns[kind] += term->ns[kind];
	sum->throttled_ns += term->throttled_ns;
	sum->estimated |= term->estimated;
	sum->throttling_unknown |= term->throttling_unknown;
}

void waits_add_resting(struct waits *waits, const struct resting *resting, uint64_t interval_ns)
{
	for (int i = 0; i < RESTING_KINDS; i++)
		waits->ns[FIRST_RESTING_KIND + i] += resting->threads[i] * interval_ns;
}

void waits_fit(struct waits *waits, uint64_t lived_ns, uint64_t tolerance_ns)
{
	uint64_t off_ns = excess(lived_ns, waits->ns[WAIT_NONE]), known_ns = 0;

	for (int kind = WAIT_CPU; kind < WAIT_UNKNOWN; kind++)
		known_ns += waits->ns[kind];
	if (excess(off_ns, known_ns + waits->ns[WAIT_UNKNOWN]) > tolerance_ns ||
	    excess(known_ns, off_ns) > tolerance_ns)
		waits->estimated = WAIT_INPUTS;
	waits->ns[WAIT_UNKNOWN] = excess(off_ns, known_ns);
	if (waits->ns[WAIT_UNKNOWN] > tolerance_ns)
		return;
	waits->ns[WAIT_UNKNOWN] = 0;
	/* A thread that hardly waited keeps its few waits as they were measured. */
	for (int kind = WAIT_CPU; 2 * known_ns > off_ns && kind < WAIT_UNKNOWN; kind++)
		waits->ns[kind] =
			(uint64_t)((double)waits->ns[kind] * (double)off_ns / (double)known_ns);
}

/* `known_ns` and `unknown_ns` are of the waits that could have been of this input's kind. */
static inline void set_reading(struct reading *readings, enum input input,
			       const struct waits *waits, uint64_t amount_ns, uint64_t known_ns,
			       uint64_t unknown_ns, uint64_t all_ns)
{
	uint64_t watched_ns = all_ns - unknown_ns;

	if (unknown_ns && !known_ns)
		readings[input] = (struct reading){ .unwatched = all_ns, .status = PTOP_EXACT };
	else
		readings[input] =
			(struct reading){ amount_ns, watched_ns, watched_ns, unknown_ns,
					  waits->estimated & INPUT_BIT(input) ? PTOP_SCALED
									      : PTOP_EXACT };
}

void waits_to_readings(const struct waits *waits, struct reading *readings)
{
	const uint64_t *ns = waits->ns;
	uint64_t lock_ns = ns[WAIT_CONTENDED] + ns[WAIT_LOCK] + ns[WAIT_ANY_FUTEX];
	uint64_t named_ns = ns[WAIT_IO] + lock_ns + ns[WAIT_SLEEP];
	uint64_t unknown_ns = ns[WAIT_UNKNOWN];
	uint64_t all_ns = ns[WAIT_NONE] + ns[WAIT_CPU] + named_ns + unknown_ns;

	set_reading(readings, INPUT_RUN_DELAY, waits, ns[WAIT_CPU], 0, 0, all_ns);
	set_reading(readings, INPUT_THROTTLED_TIME, waits, waits->throttled_ns, waits->throttled_ns,
		    waits->throttling_unknown ? ns[WAIT_CPU] : 0, all_ns);
	set_reading(readings, INPUT_IO_TIME, waits, ns[WAIT_IO], named_ns, unknown_ns, all_ns);
	set_reading(readings, INPUT_LOCK_TIME, waits, lock_ns, named_ns, unknown_ns, all_ns);
	set_reading(readings, INPUT_SLEEP_TIME, waits, ns[WAIT_SLEEP], named_ns, unknown_ns,
		    all_ns);
	set_reading(readings, INPUT_CONTENDED_TIME, waits, ns[WAIT_CONTENDED],
		    named_ns - ns[WAIT_ANY_FUTEX], unknown_ns + ns[WAIT_ANY_FUTEX], all_ns);
}
