#include "doctor/verification_report.h"

#include "doctor/report.h"
#include "util/text.h"

#define LABEL_INDENT 17
#define ROW_FORMAT "%-7s %-5s %10s %10s %8s %5s  %s"

void verification_verdict(char *text, size_t size, const struct verification *verification)
{
	size_t agreed = verification_count(verification, ~0U, OUTCOME_AGREES);
	size_t differed = verification_count(verification, ~0U, OUTCOME_DIFFERS);

	if (differed)
		snprintf(text, size, "Not verified: %zu of %zu checks differ.", differed,
			 agreed + differed);
	else if (agreed)
		snprintf(text, size, "Verified: %zu of %zu checks agree.", agreed, agreed);
	else
		snprintf(text, size, "Not verified: nothing could be checked.");
	if (!verification_count(verification, HARDWARE_QUANTITIES, OUTCOME_AGREES) &&
	    !verification_count(verification, HARDWARE_QUANTITIES, OUTCOME_DIFFERS))
		text_append(text, size,
			    " Hardware counters could not be verified; `ptop doctor` says why.");
}

static void add_check(struct page *page, const struct check *check)
{
	char expected[32] = "-", got[32] = "-", error[32] = "-", limit[16], note[32] = "";
	bool differs = check->outcome == OUTCOME_DIFFERS;

	if (check->expected.number > 0)
		snprintf(expected, sizeof(expected), "%.0f", check->expected.number);
	if (value_known(check->got))
		snprintf(got, sizeof(got), "%.0f", check->got.number);
	if (value_known(check->got) && check->expected.number > 0)
		snprintf(error, sizeof(error), "%+.2f%%",
			 100 * (check->got.number / check->expected.number - 1));
	snprintf(limit, sizeof(limit), "%.0f%%", 100 * check->tolerance);
	text_copy(note, sizeof(note), status_name(check->got.status));
	if (check->got.status == PTOP_SCALED || check->got.status == PTOP_PARTIAL)
		text_append(note, sizeof(note), " %.0f%%", 100 * check->got.coverage);
	page_add_labelled(page, TONE_VERBATIM, LABEL_INDENT, quantity_name(check->quantity),
			  ROW_FORMAT,
			  differs                            ? "DIFFERS"
			  : check->outcome == OUTCOME_AGREES ? "agrees"
							     : "-",
			  basis_name(check->expected.basis), expected, got, error, limit, note);
}

static void add_run(struct page *page, const struct verified_run *run)
{
	char heading[160];

	snprintf(heading, sizeof(heading), "%s engine, %s, %s",
		 run->engine == ENGINE_SWITCH ? "Switch" : "Task",
		 run->multiplexed ? "multiplexed" : "alone", run->hopping ? "hopping" : "pinned");
	if (*run->core_type)
		text_append(heading, sizeof(heading), " to core type %s", run->core_type);
	if (run->attempts > 1)
		text_append(heading, sizeof(heading), " (attempt %u)", run->attempts);
	page_add_heading(page, heading);
	page_add_labelled(page, TONE_VERBATIM, LABEL_INDENT, "", ROW_FORMAT, "RESULT", "WITH",
			  "EXPECTED", "GOT", "ERROR", "LIMIT", "STATUS");
	for (size_t i = 0; i < run->check_count; i++)
		add_check(page, &run->checks[i]);
}

void verification_page(struct page *page, const struct verification *verification,
		       const struct examination *examination)
{
	char verdict[256];

	page_add(page, TONE_PLAIN, "ptop %s: doctor --verify", PTOP_VERSION);
	report_machine(page, examination);
	vec_each(run, &verification->runs)
		add_run(page, run);
	if (verification->omissions.len)
		page_add_heading(page, "Not checked");
	vec_each(omission, &verification->omissions)
		page_add_labelled(page, TONE_QUIET, LABEL_INDENT, omission->what, "%s",
				  omission->reason);
	verification_verdict(verdict, sizeof(verdict), verification);
	page_add(page, TONE_PLAIN, "%s", "");
	page_add(page, verification_passed(verification) ? TONE_GOOD : TONE_BAD, "%s", verdict);
}
