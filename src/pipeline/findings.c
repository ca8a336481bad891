#include "pipeline/findings.h"

#include "counter/kernel.h"
#include "util/clock.h"
#include "view/moment.h"

#define MAX_LOG_LINES 200
#define LOG_INDENT 12

static void log_change(struct page *log, const struct change *change)
{
	char time[MOMENT_SIZE];

	if (log->lines.len == MAX_LOG_LINES) {
		free(log->lines.items[0].label);
		free(log->lines.items[0].text);
		memmove(log->lines.items, log->lines.items + 1,
			--log->lines.len * sizeof(*log->lines.items));
	}
	format_moment(time, clock_ns(CLOCK_REALTIME), false);
	page_add_labelled(log, TONE_PLAIN, LOG_INDENT, time, "%s: %s -> %s", change->what,
			  change->before, change->after);
}

void findings_refresh(struct findings *findings, struct collector *collector, bool brief)
{
	struct examination before = findings->examination;
	changes found = { 0 };

	if (collector)
		collector_pause(collector, true);
	examine(&findings->examination, kernel_root(), brief);
	if (collector)
		collector_pause(collector, false);
	diagnose(&findings->diagnosis, &findings->examination);
	if (findings->examined_at)
		report_changes(&found, &before, &findings->examination);
	vec_each(change, &found)
		log_change(&findings->log, change);
	vec_free(&found);
	findings->examined_at = now_ns();
}

void findings_page(const struct findings *findings, const struct collector *collector,
		   struct page *page)
{
	enum {
		LATEST = 3
	};
	const struct page *log = &findings->log;

	page_done(page);
	/* The latest changes lead, where they are seen without scrolling. */
	for (size_t i = excess(log->lines.len, LATEST); i < log->lines.len; i++)
		page_add(page, TONE_QUIET, "%s %s", log->lines.items[i].label,
			 log->lines.items[i].text);
	struct examination examination = findings->examination;

	examination.engines = *collector_engine(collector);
	report_page(page, &examination);
	page_add_heading(page, "Changes");
	vec_each(line, &log->lines)
		page_add_labelled(page, line->tone, line->indent, line->label, "%s", line->text);
	if (!log->lines.len)
		page_add_labelled(page, TONE_QUIET, 2, "", "None since ptop started.");
}

struct page findings_answer(struct findings *findings, struct collector *collector)
{
	struct page page = { 0 };

	findings_refresh(findings, collector, false);
	findings->examination.engines = *collector_engine(collector);
	report_summary(&page, &findings->examination);
	return page;
}

void findings_done(struct findings *findings)
{
	page_done(&findings->log);
}
