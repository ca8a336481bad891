/* Puts an examination, its diagnosis and a verification into words. */
#pragma once

#include "doctor/diagnosis.h"
#include "doctor/verification.h"
#include "util/page.h"

struct change {
	const char *what;
	char before[32], after[32];
};

typedef VEC(struct change) changes;

void report_verdict(struct page *page, const struct examination *examination);

/* The verdict, the fix and what works, on one small screen. report_page has everything. */
void report_summary(struct page *page, const struct examination *examination);
void report_page(struct page *page, const struct examination *examination);
void report_changes(changes *found, const struct examination *before,
		    const struct examination *after);

/* "core", "trace", "software" or "other". */
const char *pmu_fact_kind(const struct pmu_fact *pmu);

/* The capabilities that matter to ptop. The list ends with a NULL name. */
extern const struct capability {
	const char *name;
	int number;
} reported_capabilities[];

void verification_verdict(char *text, size_t size, const struct verification *verification);
void verification_page(struct page *page, const struct verification *verification,
		       const struct examination *examination);
