#include "doctor/report.h"

#include <linux/capability.h>

#include "util/text.h"

#define FACT_INDENT 16
#define EVENT_INDENT 27
#define LINE_SIZE 1024
#define LABEL_INDENT 17
#define ROW_FORMAT "%-7s %-5s %10s %10s %8s %5s  %s"

const char *pmu_fact_kind(const struct pmu_fact *pmu)
{
	static const char *const kinds[][2] = {
		{ "intel_pt", "trace" },      { "intel_bts", "trace" },
		{ "arm_spe", "trace" },       { "cs_etm", "trace" },
		{ "ibs_", "trace" },          { "software", "software" },
		{ "tracepoint", "software" }, { "breakpoint", "software" },
		{ "kprobe", "software" },     { "uprobe", "software" },
	};

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (text_after(pmu->name, kinds[i][0]))
			return kinds[i][1];
	return pmu->core ? "core" : "other";
}

const struct capability reported_capabilities[] = {
	{ "CAP_PERFMON", CAP_PERFMON },
	{ "CAP_BPF", CAP_BPF },
	{ "CAP_SYS_ADMIN", CAP_SYS_ADMIN },
	{ "CAP_SYS_PTRACE", CAP_SYS_PTRACE },
	{ 0 },
};

static void add_fact(struct page *page, const char *label, const char *text)
{
	page_add_labelled(page, TONE_PLAIN, FACT_INDENT, label, "%s", *text ? text : "unknown");
}

static void append_number(char *text, const char *name, long number, const char *unit)
{
	if (number == UNKNOWN_NUMBER)
		return;
	text_append(text, LINE_SIZE, "%s%s ", *text ? ", " : "", name);
	if (number < 0 && *unit)
		text_append(text, LINE_SIZE, "unlimited");
	else
		text_append(text, LINE_SIZE, "%ld%s", number, unit);
}

static void add_pmus(struct page *page, const struct facts *facts, const char *label,
		     const char *kind)
{
	char text[LINE_SIZE] = "";

	for (unsigned i = 0; i < facts->pmu_count; i++) {
		const struct pmu_fact *pmu = &facts->pmus[i];

		if (strcmp(pmu_fact_kind(pmu), kind) != 0)
			continue;
		text_append(text, sizeof(text), "%s%s", *text ? ", " : "", pmu->name);
		if (pmu->units > 1)
			text_append(text, sizeof(text), " (%u)", pmu->units);
	}
	add_fact(page, label, *text ? text : "none");
}

static void add_permissions(struct page *page, const struct facts *facts)
{
	char text[LINE_SIZE] = "";

	append_number(text, "perf_event_paranoid", facts->paranoid, "");
	if (facts->seccomp)
		text_append(text, sizeof(text), "%sa seccomp filter is on", *text ? ", " : "");
	add_fact(page, "Permission", text);
	*text = '\0';
	for (const struct capability *each = reported_capabilities; each->name; each++)
		if (facts_have_capability(facts, each->number))
			text_append(text, sizeof(text), "%s%s", *text ? ", " : "", each->name);
	add_fact(page, "Capabilities",
		 *text || !facts->capabilities_known ? text
		 : facts->user_namespace             ? "none outside this user namespace"
						     : "none");
	*text = '\0';
	append_number(text, "descriptors", facts->open_files, " at most");
	append_number(text, "locked memory",
		      facts->locked_bytes > 0 ? facts->locked_bytes / 1024 : facts->locked_bytes,
		      " KiB");
	append_number(text, "ring memory", facts->mlock_kb, " KiB for each CPU");
	append_number(text, "samples", facts->max_sample_rate, " a second");
	add_fact(page, "Limits", text);
}

static void add_machine(struct page *page, const struct examination *examination)
{
	const struct facts *facts = &examination->facts;
	struct diagnosis diagnosis;
	char cpu[LINE_SIZE] = "";

	diagnose(&diagnosis, examination);
	page_add_heading(page, "Machine");
	add_fact(page, "Platform", diagnosis.platform->name);
	add_fact(page, "Container", diagnosis.container ? diagnosis.container->name : "none");
	add_fact(page, "Kernel", facts->release);
	text_append(cpu, sizeof(cpu), *facts->cpu.name && *facts->cpu.id ? "%s (%s)" : "%s%s",
		    facts->cpu.name, facts->cpu.id);
	add_fact(page, "CPU", cpu);
	add_pmus(page, facts, "Core PMUs", "core");
	add_pmus(page, facts, "Trace units", "trace");
	add_pmus(page, facts, "Other PMUs", "other");
	page_add_labelled(page, TONE_PLAIN, FACT_INDENT, "Counters", "%u run at once%s",
			  examination->counters_at_once,
			  facts->nmi_watchdog > 0 ? ", beside the NMI watchdog" : "");
	add_fact(page, "Wake-ups",
		 examination->wakeup == WAKEUP_HALF_FULL
			 ? "wakeup_events=0 wakes a reader when the ring is half full"
		 : examination->wakeup == WAKEUP_EVERY_SAMPLE
			 ? "wakeup_events=0 wakes a reader at every sample"
			 : "");
	add_permissions(page, facts);
}

static void add_views(struct page *page, const struct examination *examination,
		      const struct diagnosis *diagnosis)
{
	bool all = !strcmp(diagnosis->task_reach, "all");
	bool none = !strcmp(diagnosis->task_reach, "none");

	add_fact(page, "Tasks view",
		 all    ? "counters for every task"
		 : none ? "CPU%, switches and memory, from /proc"
			: "counters for your tasks, CPU% for the rest");
	add_fact(page, "CPUs view",
		 examination->counts_cpus ? "counters for every CPU" : "load only");
	add_fact(page, "Cgroups view",
		 !examination->facts.has_cgroups ? "no hierarchy is mounted"
		 : examination->counts_cpus      ? "counters for every cgroup"
						 : "CPU% only");
}

static void add_reach(struct page *page, const struct examination *examination,
		      const struct diagnosis *diagnosis)
{
	bool all = !strcmp(diagnosis->task_reach, "all");
	bool none = !strcmp(diagnosis->task_reach, "none");

	page_add_heading(page, "What ptop can do here");
	add_fact(page, "task engine",
		 none  ? "runs, with no counters"
		 : all ? "counts every task"
		       : "counts your own tasks");
	add_fact(page, "switch engine",
		 examination->engines.switch_can_run ? "counts every task, however brief"
						     : "not in use");
	page_add_labelled(page, TONE_PLAIN, FACT_INDENT, "Engine", "%s, because %s",
			  examination->engines.engine == ENGINE_SWITCH ? "switch" : "task",
			  examination->engines.reason);
	add_views(page, examination, diagnosis);
}

static void add_events(struct page *page, const struct examination *examination, bool hardware)
{
	page_add_heading(page, hardware ? "Hardware events" : "Software events");
	for (size_t i = 0; i < examination->count; i++) {
		const struct examined *event = &examination->events[i];
		enum finding finding = diagnose_finding(examination, &event->proof);
		char reason[LINE_SIZE];

		if (event->hardware != hardware)
			continue;
		diagnose_reason(reason, sizeof(reason), examination, event);
		page_add_labelled(page,
				  finding == FOUND_OK              ? TONE_GOOD
				  : finding == FOUND_NOT_SUPPORTED ? TONE_QUIET
								   : TONE_BAD,
				  EVENT_INDENT, event->name, "%s: %s", finding_name(finding),
				  reason);
	}
}

void report_verdict(struct page *page, const struct examination *examination)
{
	struct diagnosis diagnosis;

	diagnose(&diagnosis, examination);
	page_add(page, diagnosis.healthy ? TONE_GOOD : TONE_BAD, "%s", diagnosis.verdict);
	for (size_t i = 0; i < diagnosis.advice_count; i++) {
		page_add(page, TONE_PLAIN, "%s", "");
		page_add(page, TONE_PLAIN, "%s%s", i ? "Also: " : "", diagnosis.advice[i].text);
		if (diagnosis.advice[i].command)
			page_add_labelled(page, TONE_VERBATIM, 4, "", "%s",
					  diagnosis.advice[i].command);
	}
}

static void add_missing_events(struct page *page, const struct examination *examination)
{
	char text[LINE_SIZE] = "";

	for (size_t i = 0; i < examination->count; i++)
		if (examination->events[i].hardware && examination->events[i].proof.finding)
			text_append(text, sizeof(text), "%s%s", *text ? ", " : "",
				    examination->events[i].name);
	if (*text)
		add_fact(page, "Not counted", text);
}

static void add_what_remains(struct page *page, const struct diagnosis *diagnosis)
{
	bool samples = strcmp(diagnosis->task_reach, "none") != 0;

	page_add_heading(page, "What still works");
	add_fact(page, "ptop", "CPU time, memory, and what each thread waits for");
	if (samples)
		add_fact(page, "ptop profile", "hot functions and flame graphs, by CPU time");
	add_fact(page, "ptop compare", "whether a change made a command faster");
	add_fact(page, "ptop record", "recordings to replay, and alerts");
}

void report_summary(struct page *page, const struct examination *examination)
{
	struct diagnosis diagnosis;

	diagnose(&diagnosis, examination);
	report_verdict(page, examination);
	if (diagnosis.healthy) {
		page_add_heading(page, "What ptop can do here");
		add_views(page, examination, &diagnosis);
		add_missing_events(page, examination);
	} else {
		add_what_remains(page, &diagnosis);
	}
	page_add(page, TONE_PLAIN, "%s", "");
	page_add(page, TONE_QUIET, "`ptop doctor --verbose` describes the machine and each event.");
}

void report_page(struct page *page, const struct examination *examination)
{
	struct diagnosis diagnosis;

	diagnose(&diagnosis, examination);
	report_verdict(page, examination);
	add_machine(page, examination);
	add_reach(page, examination, &diagnosis);
	add_events(page, examination, true);
	add_events(page, examination, false);
}

static void compare_words(changes *found, const char *what, const char *before, const char *after)
{
	if (!strcmp(before, after))
		return;
	struct change *change = vec_push(found);

	change->what = what;
	text_copy(change->before, sizeof(change->before), before);
	text_copy(change->after, sizeof(change->after), after);
}

static void compare_numbers(changes *found, const char *what, long before, long after)
{
	char texts[2][32];

	snprintf(texts[0], sizeof(texts[0]), "%ld", before);
	snprintf(texts[1], sizeof(texts[1]), "%ld", after);
	compare_words(found, what, before == UNKNOWN_NUMBER ? "unknown" : texts[0],
		      after == UNKNOWN_NUMBER ? "unknown" : texts[1]);
}

static const char *mode_name(const struct examination *examination)
{
	return examination->events[EXAMINED_CYCLES].proof.mode == MODE_USER ? "user"
									    : "user and kernel";
}

void report_changes(changes *found, const struct examination *before,
		    const struct examination *after)
{
	compare_numbers(found, "perf_event_paranoid", before->facts.paranoid,
			after->facts.paranoid);
	compare_numbers(found, "nmi_watchdog", before->facts.nmi_watchdog,
			after->facts.nmi_watchdog);
	compare_words(found, "cpu", before->facts.cpu.id, after->facts.cpu.id);
	compare_words(found, "per-CPU counting", before->counts_cpus ? "ok" : "denied",
		      after->counts_cpus ? "ok" : "denied");
	for (size_t i = 0; i < before->count && i < after->count; i++)
		compare_words(found, after->events[i].name,
			      finding_name(diagnose_finding(before, &before->events[i].proof)),
			      finding_name(diagnose_finding(after, &after->events[i].proof)));
	if (!before->events[EXAMINED_CYCLES].proof.finding &&
	    !after->events[EXAMINED_CYCLES].proof.finding)
		compare_words(found, "modes counted", mode_name(before), mode_name(after));
	if (before->count > EXAMINED_BRIEFLY && after->count > EXAMINED_BRIEFLY)
		compare_numbers(found, "counters at once", before->counters_at_once,
				after->counters_at_once);
}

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
	add_machine(page, examination);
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
