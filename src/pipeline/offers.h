/* Keeps track of which of the configuration's screens have something to count on this machine. */
#pragma once

#include "pipeline/monitor.h"

struct missing_event {
	struct event event;
	enum scope scope;
};

struct offers {
	VEC(bool) hidden;                  /* for each of the configuration's screens */
	VEC(struct missing_event) missing; /* those that the kernel refused, and may yet accept */
	struct offer_basis {
		bool core_works, counts_cpus;
		unsigned reopenings;
	} basis;
	uint64_t retry_at;
};

/* Returns whether it has decided afresh. It is cheap unless counters have come or gone. */
bool offers_review(struct offers *offers, const struct monitor *monitor);

/* The next review starts from nothing, as it must once the configuration has changed. */
void offers_done(struct offers *offers);
