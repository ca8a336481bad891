#include "tui/widgets/help.h"

#include "tui/widgets/help_keys.h"
#include "util/text.h"
#include "view/cell.h"

static void append_threshold(char *text, size_t size, const char *level, struct threshold threshold)
{
	if (threshold.comparison)
		text_append(text, size, "; %s %s %g", level,
			    comparison_symbol(threshold.comparison), threshold.limit);
}

static void explain_metric(struct page *page, const struct plan_metric *metric)
{
	char limits[1024] = "";

	append_threshold(limits, sizeof(limits), "warn", metric->warn);
	append_threshold(limits, sizeof(limits), "bad", metric->bad);
	if (metric->gate.text)
		text_append(limits, sizeof(limits), "; only when %s %s %g", metric->gate.text,
			    comparison_symbol(metric->gate_limit.comparison),
			    metric->gate_limit.limit);
	page_add_labelled(page, TONE_PLAIN, HELP_INDENT, metric->title, "%s",
			  *metric->help ? metric->help : metric->name);
	page_add_labelled(page, TONE_QUIET, HELP_INDENT, "", "%s = %s%s", metric->name,
			  metric->value.text, limits);
}

static void explain_columns(struct page *page, const struct plan *plan, const refs *columns)
{
	bool *explained = xcalloc(plan->metrics.len, sizeof(*explained));

	page_add_heading(page, "Columns, each with its name for ptop.ini and -o");
	vec_each(column, columns) {
		const char *title = plan_title_of(plan, *column);

		if (column->kind == REF_METRIC) {
			explain_metric(page, &plan->metrics.items[column->index]);
			explained[column->index] = true;
		} else {
			page_add_labelled(page, TONE_PLAIN, HELP_INDENT, title, "%s",
					  column->kind == REF_FIELD ? fields[column->index].help
					  : column->kind == REF_INPUT
						  ? "CPU time, in seconds."
						  : "The event's corrected count.");
			page_add_labelled(page, TONE_QUIET, HELP_INDENT, "", "%s",
					  plan_name_of(plan, *column));
		}
	}
	for (size_t i = 0; i < plan->metrics.len; i++)
		if (!explained[i])
			explain_metric(page, &plan->metrics.items[i]);
	free(explained);
}

static void explain_marks(struct page *page, const struct plan *plan)
{
	page_add_heading(page, "Marks");
	page_add_labelled(
		page, TONE_PLAIN, HELP_INDENT, "1.23!  1.23!!",
		"past the warn or the bad threshold, in a row that used at least %g%% of a CPU",
		plan->min_cpu);
	for (enum ptop_status status = PTOP_SCALED; status < STATUS_COUNT; status++) {
		char example[16];

		snprintf(example, sizeof(example), "%s%s", status_mark(status),
			 status_has_number(status) ? "1.23" : "");
		page_add_labelled(page, TONE_PLAIN, HELP_INDENT, example, "%s",
				  status_meaning(status));
	}
	page_add_labelled(page, TONE_PLAIN, HELP_INDENT, ":u  :k",
			  "counted in user or kernel mode only");
	page_add_labelled(
		page, TONE_PLAIN, HELP_INDENT, "CPU meters",
		"| user, # system, x stolen by the hypervisor; the number after the bar is IPC");
	page_add_labelled(page, TONE_PLAIN, HELP_INDENT, "Mem",
			  "| in use, . caches that can be freed");
}

struct page help_text(const struct plan *plan, const refs *columns, bool for_functions)
{
	struct page page = { 0 };

	help_add_keys(&page, for_functions);
	explain_columns(&page, plan, columns);
	explain_marks(&page, plan);
	return page;
}
