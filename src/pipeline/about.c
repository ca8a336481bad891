#include "pipeline/about.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "config/config.h"
#include "util/clock.h"
#include "util/text.h"
#include "view/cell.h"
#include "view/moment.h"

#define INDENT 20
#define DATE_LENGTH (sizeof("2026-03-01 ") - 1)
#define COPY(buffer, text) text_copy(buffer, sizeof(buffer), text)

void about_targets(struct about *about, const struct options *options)
{
	char *text = about->watching;
	size_t size = sizeof(about->watching);

	if (options->command)
		snprintf(text, size, "%.24s", basename(options->command[0]));
	else if (options->targets.pids.len)
		snprintf(text, size, "pid %d%s", options->targets.pids.items[0],
			 options->targets.pids.len > 1 ? " and others" : "");
}

void about_view(struct about *about, const struct options *options)
{
	const struct view_options *view = &options->view;

	about->view = (struct recorded_view){ view->scope,
					      view->cgroups,
					      view->threads,
					      options->idle,
					      view->totals,
					      view->one_user,
					      view->user,
					      .reversed = view->reversed,
					      .sockets = view->sockets };
	COPY(about->view.sort, view->sort);
}

void about_init(struct about *about, const struct options *options, const struct facts *facts)
{
	struct utsname system = { .sysname = "" };

	*about = (struct about){
		.program = "ptop " PTOP_VERSION,
		.started_ns = clock_ns(CLOCK_REALTIME),
	};
	uname(&system);
	COPY(about->host, system.nodename);
	COPY(about->architecture, system.machine);
	COPY(about->kernel, facts->release);
	COPY(about->cpu_name, facts->cpu.name);
	config_name_cpu(&facts->cpu, about->cpu_id, sizeof(about->cpu_id));
	about_view(about, options);
	about_targets(about, options);
}

void about_diagnosis(struct about *about, const struct diagnosis *diagnosis)
{
	COPY(about->notice, diagnosis->headline);
	COPY(about->platform, diagnosis->platform->is_virtual ? diagnosis->platform->name : "");
}

static void add_fact(struct page *page, const char *label, const char *text)
{
	if (*text)
		page_add_labelled(page, TONE_PLAIN, INDENT, label, "%s", text);
}

static void describe_frames(struct page *page, const struct about *about,
			    const struct extent *extent)
{
	char first[MOMENT_SIZE], last[MOMENT_SIZE], span[MOMENT_SIZE];

	format_moment(first, extent->earliest_ns, true);
	format_moment(last, extent->latest_ns, true);
	format_duration(span, extent->latest_ns - extent->earliest_ns);
	page_add_labelled(page, TONE_PLAIN, INDENT, "Time", "%s to %s (%s)", first, last, span);
	page_add_labelled(page, TONE_PLAIN, INDENT, "Frames", "%" PRIu64 ", one each %g s%s",
			  extent->last.number + 1 - extent->first.number,
			  ns_to_seconds(about->delay_ns), extent->finished ? "" : ", so far");
}

static void describe_encoding(char *text, size_t size, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (event->class == EVENT_TOOL || event->encoded != PTOP_EXACT) {
		text_append(text, size, "no counter");
		return;
	}
	text_append(text, size, "%s%stype %" PRIu32 ", config %#" PRIx64, event->pmu,
		    *event->pmu ? ", " : "", attr->type, (uint64_t)attr->config);
	if (attr->config1 || attr->config2)
		text_append(text, size, ", config1 %#" PRIx64 ", config2 %#" PRIx64,
			    (uint64_t)attr->config1, (uint64_t)attr->config2);
	text_append(text, size, "%s%s%s%s%s%s", attr->exclude_user ? ", exclude_user" : "",
		    attr->exclude_kernel ? ", exclude_kernel" : "",
		    attr->exclude_hv ? ", exclude_hv" : "",
		    attr->exclude_host ? ", exclude_host" : "",
		    attr->exclude_guest ? ", exclude_guest" : "", attr->pinned ? ", pinned" : "");
	if (event->scale != 1)
		text_append(text, size, ", each %g %s", event->scale, event->unit);
}

static void describe_counter(struct page *page, const struct recorded_tick *recorded, size_t index)
{
	static const char *const scopes[SCOPE_COUNT] = { "tasks", "CPUs" };
	const struct plan_counter *counter = &recorded->plan->counters.items[index];
	const struct plan_group *group = &recorded->plan->groups.items[counter->group];
	char states[128] = "", encoding[512] = "";
	bool counted = false;

	for (int scope = 0; scope < SCOPE_COUNT; scope++) {
		const struct counter_state *state = &recorded->tick->counters[scope].items[index];
		bool counts = state->status == PTOP_EXACT;

		if (group->scopes & SCOPE_BIT(scope))
			text_append(states, sizeof(states), "%s: %s%s; ", scopes[scope],
				    counts ? "counted" : status_name(state->status),
				    counts ? mode_suffix(state->mode) : "");
		counted |= counts;
	}
	describe_encoding(encoding, sizeof(encoding), &counter->event);
	page_add_labelled(page, counted ? TONE_PLAIN : TONE_BAD, INDENT, counter->name,
			  "%sgroup %s", states, group->name);
	page_add_labelled(page, TONE_QUIET, INDENT, "", "%s", encoding);
}

void about_page(struct page *page, const struct recorded_tick *recorded,
		const struct extent *extent)
{
	const struct about *about = recorded->about;
	const struct tick_summary *summary = &recorded->tick->summary;

	page_done(page);
	page_add_heading(page, "Recording");
	describe_frames(page, about, extent);
	add_fact(page, "Of", *about->watching ? about->watching : "all tasks");
	add_fact(page, "Made by", about->program);
	page_add_labelled(page, TONE_PLAIN, INDENT, "Engine", "%s: %s", summary->engine,
			  summary->engine_reason);
	add_fact(page, "Screen", recorded->plan->screen ? recorded->plan->screen : "");
	page_add_heading(page, "Machine");
	add_fact(page, "Host", about->host);
	page_add_labelled(page, TONE_PLAIN, INDENT, "Kernel", "Linux %s on %s", about->kernel,
			  about->architecture);
	add_fact(page, "CPU", *about->cpu_name ? about->cpu_name : about->cpu_id);
	add_fact(page, "Platform", about->platform);
	add_fact(page, "Counters", about->notice);
	page_add_heading(page, "Events");
	for (size_t i = 0; i < recorded->plan->counters.len; i++)
		describe_counter(page, recorded, i);
}

void describe_gap(char *text, size_t size, struct gap gap)
{
	char from[MOMENT_SIZE], to[MOMENT_SIZE], span[MOMENT_SIZE];
	bool back = gap.to_ns < gap.from_ns;

	format_moment(from, gap.from_ns, true);
	format_moment(to, gap.to_ns, true);
	format_duration(span, back ? gap.from_ns - gap.to_ns : gap.to_ns - gap.from_ns);
	bool same_day = !strncmp(from, to, DATE_LENGTH);

	snprintf(text, size, "%s from %s to %s (%s)", back ? "time goes back" : "no frames", from,
		 same_day ? to + DATE_LENGTH : to, span);
}

void about_parts(struct page *page, const struct byte_store *store, uint64_t delay_ns)
{
	size_t gaps = 0;
	struct gap gap;
	char text[GAP_TEXT_SIZE];

	if (!store->is_folder && store->parts.len < 2)
		return;
	page_add_heading(page, store->is_folder ? "Folder" : "Joined recordings");
	page_add_labelled(page, TONE_PLAIN, INDENT, store->is_folder ? "Files" : "Recordings",
			  "%zu, of %.1f MB in all", store->parts.len,
			  (double)(store->end - store->begin) / (1 << 20));
	for (size_t i = 0; i < store->parts.len; i++) {
		if (!byte_store_gap_before(store, i, delay_ns, &gap))
			continue;
		describe_gap(text, sizeof(text), gap);
		add_fact(page, gaps++ ? "" : "Gaps", text);
	}
	if (!gaps)
		add_fact(page, "Gaps", "none");
}
