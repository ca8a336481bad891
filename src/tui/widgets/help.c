#include "tui/widgets/help.h"

#include "util/text.h"
#include "view/cell.h"

#define INDENT 17

static const char *const keys[][2] = {
	{ "Enter  Esc",
	  "Inspect the selected process or CPU, or list a cgroup's processes; go back" },
	{ "Enter again  x", "The functions of the selected row, for the sort column's event" },
	{ "w  a", "Where the selected row waits; the functions of the whole machine" },
	{ "Tab", "Next view: Tasks, CPUs, Cgroups, Counters" },
	{ "0-9  [ ]", "Choose a screen; the previous and the next one" },
	{ "Arrows", "Move; left and right bring hidden columns into sight" },
	{ "F3 /  n", "Search; find the next" },
	{ "F4 \\", "Filter by name, command line or id" },
	{ "F5 t  + -", "Tree; open and close a branch" },
	{ "F6 < >  I", "Choose the sort column; invert the order" },
	{ "P M N", "Sort by CPU, memory or pid" },
	{ "T", "Totals over the whole run: by name, by subtree, off" },
	{ "u", "Show one user's tasks" },
	{ "H  K", "Show threads; hide kernel threads" },
	{ "p c", "Show full command lines" },
	{ "i", "Hide idle tasks" },
	{ "F", "Follow the selected row" },
	{ "Z Space", "Pause; in the past, play or pause" },
	{ "b f  F7 F8", "One frame back or forward, while counting goes on" },
	{ "{ }", "30 frames back or forward" },
	{ "g", "Go to a time: 14:05:30, -5m, +30s, start or end" },
	{ "s S", "Play faster; slower" },
	{ "l", "Return to live, or go to a recording's last frame" },
	{ "B", "Take the last ten frames as a baseline, and show changes from it; again to end" },
	{ "d", "Change the interval" },
	{ "F9 k", "Send a signal" },
	{ "R r", "Reload the configuration" },
	{ "o", "Show the output of the command that ptop started" },
	{ "F1 h ?", "This help" },
	{ "F10 q", "Quit. A command that ptop started is sent SIGTERM" },
	{ "Mouse", "Click a tab, a title, a meter, the timeline or a row; click again to inspect" },
};

static const char *const functions_keys[][2] = {
	{ "Enter  Esc", "The function's source, and then its instructions; go back" },
	{ "l  f  t",
	  "Move in the list, in the flame graph, or in the tree of callers and callees" },
	{ "Arrows", "Move. In the tree, right and left open and close a branch" },
	{ "z +  -", "Zoom to the frame; zoom out. In the tree, z goes to that function" },
	{ "F3 /  n", "Search; the next match. In the source, n goes to the next hottest line" },
	{ "T",
	  "Sort by SELF, which is a function's own code, or by TOTAL, which adds its callees" },
	{ "Tab  w", "Sample another event; sample where threads wait" },
	{ "c", "Sample the process's descendants too" },
	{ "K  i", "Fold or unfold kernel frames; colour frames by IPC or by kind" },
	{ "Z Space", "Freeze" },
	{ "s", "Save the flame graph as a new SVG file in the current folder" },
	{ "m", "Show all of the notes" },
	{ "Mouse", "Click a frame to select it, again to zoom, and again for its source" },
	{ "[k] [k+] [i]", "A kernel frame; folded kernel frames; an inlined function" },
	{ "[cut]", "The stacks below it lack their outer callers" },
};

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
	page_add_labelled(page, TONE_PLAIN, INDENT, metric->title, "%s",
			  *metric->help ? metric->help : metric->name);
	page_add_labelled(page, TONE_QUIET, INDENT, "", "= %s%s", metric->value.text, limits);
}

static void explain_columns(struct page *page, const struct plan *plan, const refs *columns)
{
	bool *explained = xcalloc(plan->metrics.len, sizeof(*explained));

	page_add_heading(page, "Columns");
	vec_each(column, columns) {
		const char *title = plan_title_of(plan, *column);

		if (column->kind == REF_METRIC) {
			explain_metric(page, &plan->metrics.items[column->index]);
			explained[column->index] = true;
		} else {
			page_add_labelled(page, TONE_PLAIN, INDENT, title, "%s",
					  column->kind == REF_FIELD ? fields[column->index].help
					  : column->kind == REF_INPUT
						  ? "CPU time, in seconds."
						  : "The event's corrected count.");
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
		page, TONE_PLAIN, INDENT, "1.23!  1.23!!",
		"past the warn or the bad threshold, in a row that used at least %g%% of a CPU",
		plan->min_cpu);
	for (enum ptop_status status = PTOP_SCALED; status < STATUS_COUNT; status++) {
		char example[16];

		snprintf(example, sizeof(example), "%s%s", status_mark(status),
			 status_has_number(status) ? "1.23" : "");
		page_add_labelled(page, TONE_PLAIN, INDENT, example, "%s", status_meaning(status));
	}
	page_add_labelled(page, TONE_PLAIN, INDENT, ":u  :k",
			  "counted in user or kernel mode only");
	page_add_labelled(
		page, TONE_PLAIN, INDENT, "CPU meters",
		"the bar is the CPU's load; its colour and the number beside it are its IPC");
}

static void explain_functions(struct page *page)
{
	page_add_heading(page, "In the Functions pane");
	for (size_t i = 0; i < ARRAY_LEN(functions_keys); i++)
		page_add_labelled(page, TONE_PLAIN, INDENT, functions_keys[i][0], "%s",
				  functions_keys[i][1]);
}

struct page help_text(const struct plan *plan, const refs *columns, bool for_functions)
{
	struct page page = { 0 };

	if (for_functions)
		explain_functions(&page);
	explain_columns(&page, plan, columns);
	page_add_heading(&page, "Keys");
	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		page_add_labelled(&page, TONE_PLAIN, INDENT, keys[i][0], "%s", keys[i][1]);
	explain_marks(&page, plan);
	return page;
}
