/* The doctor's findings inside the monitor: the notice, its answer, and the Counters view with its
 * log. */
#pragma once

#include "collect/collector.h"
#include "doctor/report.h"

struct findings {
	struct examination examination;
	struct diagnosis diagnosis;
	struct page log;
	uint64_t examined_at; /* 0 before the first */
};

/* Takes the core's counters from `collector`, if there is one, while it probes. */
void findings_refresh(struct findings *findings, struct collector *collector, bool brief);
void findings_page(const struct findings *findings, const struct collector *collector,
		   struct page *page);

/* Examines the machine afresh, and gives what `ptop doctor` would print. */
struct page findings_answer(struct findings *findings, struct collector *collector);
void findings_done(struct findings *findings);
