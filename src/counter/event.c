#include "counter/event.h"

#include <string.h>

#include "counter/event_kinds.h"
#include "util/text.h"

/* These are also libpfm4's settings or masks, as in UOPS_ISSUED:ANY:e and L2_LINES_IN:S. */
#define AMBIGUOUS_MODIFIERS "IePSWb"
#define MODIFIERS "ukhGHpD" AMBIGUOUS_MODIFIERS

static void choose_level(struct event *event, char letter)
{
	struct perf_event_attr *attr = &event->attr;

	if (!event->levels_chosen)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	event->levels_chosen = true;
	if (letter == 'u')
		attr->exclude_user = 0;
	else if (letter == 'k')
		attr->exclude_kernel = 0;
	else
		attr->exclude_hv = 0;
}

static void choose_guest(struct event *event, char letter)
{
	struct perf_event_attr *attr = &event->attr;

	if (!event->guest_chosen)
		attr->exclude_guest = attr->exclude_host = 1;
	event->guest_chosen = true;
	if (letter == 'G')
		attr->exclude_guest = 0;
	else
		attr->exclude_host = 0;
}

bool event_apply_modifiers(struct event *event, const char *letters, struct error *error)
{
	struct perf_event_attr *attr = &event->attr;

	for (const char *at = letters; *at; at++) {
		if (strchr("ukh", *at))
			choose_level(event, *at);
		else if (strchr("GH", *at))
			choose_guest(event, *at);
		else if (*at == 'D')
			attr->pinned = 1;
		else if (*at == 'I')
			attr->exclude_idle = 1;
		else if (*at == 'e')
			attr->exclusive = 1;
		else if (*at == 'P')
			event->most_precise = true;
		else if (strchr("SWb", *at))
			continue; /* They change how perf reads a counter, not what it counts. */
		else if (*at != 'p')
			return fail(error, "unknown modifier \"%c\" (use letters of " MODIFIERS ")",
				    *at);
		else if (attr->precise_ip == EVENT_MAX_PRECISION)
			return fail(error, "too many p modifiers (use at most ppp)");
		else
			attr->precise_ip++;
	}
	/* As in perf: once there are modifiers, only u, p and H leave guests out. */
	if (*letters && !event->guest_chosen)
		attr->exclude_guest =
			attr->precise_ip || (event->levels_chosen && !attr->exclude_user);
	return true;
}

bool event_apply_group_modifiers(struct event *event, const char *letters, struct error *error)
{
	bool excluded_guests = event->attr.exclude_guest;
	bool applied = event_apply_modifiers(event, letters, error);

	/* As in perf: only G brings guests back in. */
	if (excluded_guests && !event->guest_chosen)
		event->attr.exclude_guest = 1;
	return applied;
}

/* Cuts a final ":letters" from the name, and gives the letters. */
static const char *cut_modifiers(char *name)
{
	char *colon = strrchr(name, ':');

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, MODIFIERS)])
		return "";
	*colon = '\0';
	return colon + 1;
}

static bool parse_pmu_form(struct event *event, char *name, struct error *error)
{
	char *terms = strchr(name, '/');
	char *end = strrchr(name, '/');

	if (terms == end)
		return fail(error, "event \"%s\" lacks its closing \"/\" (write pmu/terms/)", name);
	*terms++ = '\0';
	*end++ = '\0';
	return sysfs_parse(event, name, terms, error) &&
	       event_apply_modifiers(event, end + (*end == ':'), error);
}

/* perf's tables name AMD's events by the part of the core that they belong to. */
static bool is_amd_name(const char *name)
{
	static const char *const parts[] = { "bp_", "de_", "ex_", "fp_",  "fpu_",     "ic_",
					     "l2_", "l3_", "ls_", "umc_", "op_cache_" };

	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		if (text_after(name, parts[i]))
			return true;
	return false;
}

static void explain_unknown(const char *name, struct error *error)
{
	struct suggestion suggestion = suggest_for(name);

	event_suggest(&suggestion);
	/* Without tables, a name that is near to one of these is often another event. */
	if (table_advice() && text_iafter(name, "tma_"))
		error_set(error, "unknown event \"%s\" (%s)", name, table_advice());
	else if (table_advice() && (is_amd_name(name) || (!*suggestion.best && strchr(name, '.'))))
		error_set(error,
			  "unknown event \"%s\" (%s; or write its code, which the CPU's manual and "
			  "`perf list --details` give, as cpu/event=0xNN,umask=0xNN/)",
			  name, table_advice());
	else
		suggest_error(&suggestion, "event", "`ptop list` shows the known ones", error);
}

static bool parse_plain(struct event *event, char *name, struct error *error)
{
	const char *breakpoint = text_after(name, "mem:");
	char *colon = strchr(name, ':');

	if (breakpoint)
		return breakpoint_parse(event, breakpoint, error);
	if (generic_parse(event, name))
		return true;
	if (colon) {
		/* If the name before the colon is known, the error names the wrong modifier. */
		*colon = '\0';
		if (generic_parse(event, name))
			return colon[1] ? event_apply_modifiers(event, colon + 1, error)
					: fail(error, "no modifier after \"%s:\"", name);
		*colon = ':';
	}
	enum parse_result result = colon ? PARSE_NOT_MINE : sysfs_parse_bare(event, name, error);

	if (result == PARSE_NOT_MINE && !colon)
		result = table_parse(event, name, "", error);
	if (result == PARSE_NOT_MINE)
		result = native_parse(event, name, error);
	if (result == PARSE_NOT_MINE)
		result = tracepoint_parse(event, name, error);
	if (result == PARSE_NOT_MINE)
		explain_unknown(name, error);
	return result == PARSE_OK;
}

bool event_parse(struct event *event, const char *name, struct error *error)
{
	char copy[EVENT_NAME_SIZE];

	*event = (struct event){
		.attr = { .size = sizeof(event->attr), .exclude_guest = 1 },
		.scale = 1,
		.encoded = PTOP_EXACT,
	};
	if (strlen(name) >= sizeof(copy))
		return fail(error, "event \"%.40s...\" is longer than %d bytes", name,
			    EVENT_NAME_SIZE - 1);
	text_copy(copy, sizeof(copy), name);
	if (strchr(copy, '/') && !text_after(copy, "mem:"))
		return parse_pmu_form(event, copy, error);
	const char *modifiers = cut_modifiers(copy);
	struct event native = *event;

	if (strpbrk(modifiers, AMBIGUOUS_MODIFIERS) && !generic_parse(&(struct event){ 0 }, copy) &&
	    !table_event_of(copy, NULL) && native_parse(&native, name, error) == PARSE_OK) {
		*event = native;
		return true;
	}
	return parse_plain(event, copy, error) && event_apply_modifiers(event, modifiers, error);
}

void event_set_unsupported(struct event *event, const char *name)
{
	event->encoded = PTOP_NOT_SUPPORTED;
	for (event->attr.config = 0; *name; name++)
		event->attr.config = event->attr.config * 131 + (unsigned char)*name;
}

/* Two events can share their code on one core type, and differ on another. */
static bool same_variants(const struct event *a, const struct event *b)
{
	for (size_t i = 0; i < a->variant_count && i < b->variant_count; i++)
		if (a->variants[i].type == b->variants[i].type &&
		    (a->variants[i].config != b->variants[i].config ||
		     a->variants[i].config1 != b->variants[i].config1))
			return false;
	return true;
}

bool event_same_source(const struct event *a, const struct event *b)
{
	return a->class == b->class && a->attr.type == b->attr.type &&
	       a->attr.config == b->attr.config && a->attr.config1 == b->attr.config1 &&
	       a->attr.config2 == b->attr.config2 && a->attr.bp_type == b->attr.bp_type &&
	       a->encoded == b->encoded && !strcmp(a->pmu, b->pmu) && same_variants(a, b);
}

bool event_same_levels(const struct event *a, const struct event *b)
{
	return a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel &&
	       a->attr.exclude_host == b->attr.exclude_host &&
	       a->attr.exclude_idle == b->attr.exclude_idle;
}

bool event_is_software(const struct event *event, enum perf_sw_ids id)
{
	return event->class == EVENT_SOFTWARE && event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == id;
}

bool event_is_clock(const struct event *event)
{
	return event_is_software(event, PERF_COUNT_SW_TASK_CLOCK) ||
	       event_is_software(event, PERF_COUNT_SW_CPU_CLOCK);
}

bool event_needs_kernel(const struct event *event)
{
	return event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       event_is_software(event, PERF_COUNT_SW_CGROUP_SWITCHES) ||
	       event->attr.type == PERF_TYPE_TRACEPOINT;
}

enum event_mode event_mode(const struct event *event)
{
	/* Clocks run in both modes, whatever is excluded. */
	if (event_is_clock(event) || event->class == EVENT_TOOL ||
	    event->attr.exclude_user == event->attr.exclude_kernel)
		return MODE_ALL;
	return event->attr.exclude_kernel ? MODE_USER : MODE_KERNEL;
}

void event_each(enum event_kind kind, event_visitor *visit, void *context)
{
	if (kind == KIND_PMU)
		sysfs_each(visit, context);
	else if (kind == KIND_TABLE)
		table_each(visit, context);
	else if (kind == KIND_NATIVE)
		native_each(visit, context);
	else if (kind == KIND_TRACEPOINT)
		tracepoint_each(visit, context);
	else
		generic_each(kind, visit, context);
}

static void consider_entry(const struct event_entry *entry, void *suggestion)
{
	suggest_consider(suggestion, entry->name);
	if (entry->alias)
		suggest_consider(suggestion, entry->alias);
}

void event_suggest(struct suggestion *suggestion)
{
	int end = strchr(suggestion->typed, ':') ? KIND_COUNT : KIND_TRACEPOINT;

	for (int kind = 0; kind < end; kind++)
		event_each((enum event_kind)kind, consider_entry, suggestion);
}
