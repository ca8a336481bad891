/*
 * One thread's waits under the task engine. The kernel's totals give the time that it ran and was
 * ready. The rest is shared out among the causes that looks at the thread have found.
 */
#pragma once

#include "model/waits.h"

struct wait_estimate {
	enum wait_kind
		kind; /* at the last tick; WAIT_CPU if it was running, WAIT_NONE if not known */
	uint16_t seen[WAIT_KINDS];  /* looks in this interval */
	uint8_t shares[WAIT_KINDS]; /* the latest result, for an interval with no useful look */
	uint16_t like_looks;        /* in a row, that found it blocked for one cause */
	enum wait_kind latest_cause;
	enum wait_kind usual_cause; /* the settled one, if just one look has since found another */
	bool has_varied;            /* it has shown more than one cause */
	bool hidden;                /* this user may not see where it sleeps */
	uint64_t sleeps;     /* its voluntary switches at the last tick, if it was ready then */
	uint64_t advance_ns; /* the part of an unfinished wait for a CPU that has been reported */
};

/* What the kernel's totals say of an interval. */
struct wait_evidence {
	uint64_t lived_ns, interval_ns;
	uint64_t cpu_ns;
	uint64_t delay_ns, turns; /* of the waits for a CPU that ended */
	enum wait_kind kind;      /* now */
	uint64_t sleeps;          /* in all, or UINT64_MAX if that was not read */
};

void wait_estimate_note(struct wait_estimate *estimate, enum wait_kind kind);

/*
 * Whether it has waited for only one cause for so long that a few looks are enough. That takes
 * longer to believe of a thread that `matters`.
 */
bool wait_estimate_is_settled(const struct wait_estimate *estimate, bool matters);

/* Ends the interval. */
struct waits wait_estimate_close(struct wait_estimate *estimate,
				 const struct wait_evidence *evidence);
