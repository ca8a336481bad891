/* pmu/term=value,name/ events, from the formats and events that a PMU lists in sysfs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counter/event_kinds.h"
#include "counter/kernel.h"
#include "counter/tables.h"
#include "util/file.h"
#include "util/text.h"

#define PMU_FILE "%s" PMU_DIRECTORY "/%s/"

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") ? NULL : &attr->config2;
}

/* Spreads a value over a format's bit ranges, such as "config:0-7,32-35", low bits first. */
static bool set_bits(struct event *event, char *format, const char *term, uint64_t value,
		     struct error *error)
{
	char *ranges = format;
	__u64 *field = config_field(&event->attr, strsep(&ranges, ":"));
	struct cpuset bits; /* the same list form */
	uint64_t rest = value;
	int width = 0;

	if (!field || !ranges || !cpuset_parse(&bits, ranges))
		return fail(error, "term \"%s\" of PMU \"%s\" has a format that ptop cannot encode",
			    term, event->pmu);
	for (int bit = 0; bit < 64; bit++) {
		if (!cpuset_has(&bits, bit))
			continue;
		*field = (*field & ~(1ULL << bit)) | (rest & 1) << bit;
		rest >>= 1;
		width++;
	}
	if (rest)
		return fail(error, "%s=%#llx does not fit the %d bits that PMU \"%s\" has for it",
			    term, (unsigned long long)value, width, event->pmu);
	return true;
}

static void consider_name(const char *name, void *suggestion)
{
	suggest_consider(suggestion, name);
}

static void consider_entry(const struct event_entry *entry, void *suggestion)
{
	suggest_consider(suggestion, entry->name);
}

static bool unknown_term(const struct event *event, const char *term, struct error *error)
{
	struct suggestion suggestion = suggest_for(term);
	char where[EVENT_NAME_SIZE];

	directory_each(consider_name, &suggestion, PMU_FILE "format", kernel_root(), event->pmu);
	directory_each(consider_name, &suggestion, PMU_FILE "events", kernel_root(), event->pmu);
	table_each(consider_entry, &suggestion);
	snprintf(where, sizeof(where), "see " PMU_DIRECTORY "/%s/format and events", event->pmu);
	suggest_error(&suggestion, "term", where, error);
	return fail_within(error, "PMU \"%s\": ", event->pmu);
}

static bool apply_setting(struct event *event, char *term, struct error *error)
{
	char *text = term;
	const char *key = text_trim(strsep(&text, "="));
	char format[128];
	uint64_t value = 1;

	text = text ? text_trim(text) : NULL;
	if (text && !strcmp(key, "name")) {
		text += *text == '\'';
		text[strcspn(text, "'")] = '\0';
		text_copy(event->label, sizeof(event->label), text);
		return true;
	}
	/* A sampling period means nothing to a count; "?" is left for the user's own term. */
	if (!strcmp(key, "period") || (text && !strcmp(text, "?")))
		return true;
	if (text && !text_to_u64(text, &value))
		return fail(error, "term \"%s\" needs a number, such as 0x3c, not \"%s\"", key,
			    text);
	if (!strcmp(key, "percore")) {
		event->per_core = value;
		return true;
	}
	if (config_field(&event->attr, key)) {
		*config_field(&event->attr, key) = value;
		return true;
	}
	if (file_read_text(format, sizeof(format), PMU_FILE "format/%s", kernel_root(), event->pmu,
			   key))
		return set_bits(event, format, key, value, error);
	struct event generic = *event;

	if (text || event->class != EVENT_CORE || !generic_parse(&generic, key) ||
	    generic.class != EVENT_CORE)
		return unknown_term(event, key, error);
	event->attr.config = generic.attr.config;
	if (generic.attr.type != PERF_TYPE_RAW)
		event->attr.type = generic.attr.type;
	return true;
}

static bool is_event_file(const char *name)
{
	return !strpbrk(name, ".=");
}

static enum parse_result apply_listed(struct event *event, const char *name, struct error *error)
{
	const char *root = kernel_root();
	char terms[EVENT_NAME_SIZE];
	char scale[64];
	char *rest = terms;

	if (!is_event_file(name) ||
	    !file_read_text(terms, sizeof(terms), PMU_FILE "events/%s", root, event->pmu, name))
		return PARSE_NOT_MINE;
	while (rest)
		if (!apply_setting(event, strsep(&rest, ","), error))
			return PARSE_FAILED;
	file_read_text(event->unit, sizeof(event->unit), PMU_FILE "events/%s.unit", root,
		       event->pmu, name);
	if (!file_read_text(scale, sizeof(scale), PMU_FILE "events/%s.scale", root, event->pmu,
			    name) ||
	    !text_to_double(scale, &event->scale))
		event->scale = 1;
	return PARSE_OK;
}

/* If this kernel's PMU lacks one of the terms, as a guest's may, the event is unsupported. */
static enum parse_result apply_table(struct event *event, const char *name)
{
	const struct table_event *listed =
		strchr(name, '=') ? NULL : table_event_of(name, event->pmu);
	char terms[EVENT_NAME_SIZE];
	struct error ignored;

	if (!listed)
		return PARSE_NOT_MINE;
	event->listed = listed;
	event->scale = listed->scale;
	text_copy(event->unit, sizeof(event->unit), listed->unit);
	text_copy(terms, sizeof(terms), listed->terms);
	for (char *rest = terms; rest && event->encoded == PTOP_EXACT;)
		if (!apply_setting(event, strsep(&rest, ","), &ignored))
			event_set_unsupported(event, name);
	return PARSE_OK;
}

static bool choose_pmu(struct event *event, const char *name)
{
	struct pmu pmu;

	text_copy(event->pmu, sizeof(event->pmu), name);
	if (!pmu_read(&pmu, kernel_root(), name))
		return false;
	event->attr.type = pmu.type;
	event->class = pmu.core                   ? EVENT_CORE
		       : pmu.type < PERF_TYPE_MAX ? EVENT_SOFTWARE
						  : EVENT_OTHER;
	return true;
}

static const char *const well_known_pmus[] = { "cpu",          "cpu_core", "cpu_atom",
					       "cpu_lowpower", "msr",      "power" };

static bool is_well_known_pmu(const char *name)
{
	static const char *const families[] = { "power_", "uncore_", "cstate_", "amd_", "arm" };
	bool known = false;

	for (size_t i = 0; i < ARRAY_LEN(well_known_pmus); i++)
		known |= !strcmp(name, well_known_pmus[i]);
	for (size_t i = 0; i < ARRAY_LEN(families); i++)
		known |= text_after(name, families[i]) != NULL;
	return known;
}

/* One configuration serves many machines, so a well-known PMU may be absent without error. */
static bool accept_absent_pmu(struct event *event, const char *name, struct error *error)
{
	struct suggestion suggestion = suggest_for(name);

	if (is_well_known_pmu(name)) {
		event->class = text_after(name, "cpu") ? EVENT_CORE : EVENT_OTHER;
		return true;
	}
	for (size_t i = 0; i < ARRAY_LEN(well_known_pmus); i++)
		suggest_consider(&suggestion, well_known_pmus[i]);
	directory_each(consider_name, &suggestion, "%s" PMU_DIRECTORY, kernel_root());
	suggest_error(&suggestion, "PMU", "see " PMU_DIRECTORY, error);
	return false;
}

/* Only some CPUs list these names, so a missing one is unsupported, not misspelt. */
static bool is_listed_elsewhere(const char *name)
{
	static const char *const names[] = { "energy-pkg",
					     "energy-cores",
					     "energy-ram",
					     "energy-gpu",
					     "energy-psys",
					     "slots",
					     "topdown-retiring",
					     "topdown-bad-spec",
					     "topdown-fe-bound",
					     "topdown-be-bound",
					     "topdown-heavy-ops",
					     "topdown-br-mispredict",
					     "topdown-fetch-lat",
					     "topdown-mem-bound",
					     "cas_count_read",
					     "cas_count_write",
					     "cas_count_read_sch0",
					     "cas_count_read_sch1",
					     "cas_count_write_sch0",
					     "cas_count_write_sch1",
					     "data_reads",
					     "data_writes",
					     "data_read",
					     "data_write" };

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* As in cycles/name=total/. */
static bool apply_to_generic(struct event *event, const char *name, char *terms,
			     struct error *error)
{
	*event->pmu = '\0';
	while (terms) {
		char *term = text_trim(strsep(&terms, ","));

		if (*term && !text_after(term, "name=") && !text_after(term, "period=") &&
		    !text_after(term, "percore"))
			return fail(
				error,
				"event \"%s\" takes only the terms name, period and percore, not \"%s\"",
				name, term);
		if (*term && !apply_setting(event, term, error))
			return false;
	}
	return true;
}

static bool parse_terms(struct event *event, const char *pmu_name, char *terms, struct error *error)
{
	char identity[2 * EVENT_NAME_SIZE];
	bool named = false;

	text_copy(identity, sizeof(identity), terms);
	if (!choose_pmu(event, pmu_name)) {
		if (generic_parse(event, pmu_name))
			return apply_to_generic(event, pmu_name, terms, error);
		/* As in uops_issued.any/cmask=1/. */
		if (!is_well_known_pmu(pmu_name) && table_event_of(pmu_name, NULL))
			return table_parse(event, pmu_name, terms, error) == PARSE_OK;
		event_set_unsupported(event, identity);
		return accept_absent_pmu(event, pmu_name, error);
	}
	while (terms) {
		char *term = text_trim(strsep(&terms, ","));
		enum parse_result listed = *term ? apply_listed(event, term, error) : PARSE_OK;

		if (listed == PARSE_NOT_MINE && !is_listed_elsewhere(term))
			listed = apply_table(event, term);
		named |= listed == PARSE_OK && *term;
		if (listed == PARSE_NOT_MINE && is_listed_elsewhere(term)) {
			event_set_unsupported(event, identity);
		} else if (listed == PARSE_FAILED ||
			   (listed == PARSE_NOT_MINE && !apply_setting(event, term, error))) {
			return false;
		}
	}
	event->raw = !named && event->class == EVENT_CORE && event->attr.type >= PERF_TYPE_RAW;
	return true;
}

/* As in perf, "uncore_" may be left out, and "_*" may stand for the instances' numbers. */
static bool find_pmu(struct pmu *pmu, const char *typed)
{
	char name[EVENT_NAME_SIZE];
	size_t length = strlen(typed);

	if (length > 1 && typed[length - 1] == '*')
		length -= 1 + (size_t)(typed[length - 2] == '_');
	snprintf(name, sizeof(name), "uncore_%.*s", (int)length, typed);
	return pmu_read(pmu, kernel_root(), name + strlen("uncore_")) ||
	       pmu_read(pmu, kernel_root(), name);
}

static void keep_first_name(const struct pmu *instance, void *name)
{
	if (!*(char *)name)
		text_copy(name, PMU_NAME_SIZE, instance->name);
}

bool sysfs_parse(struct event *event, const char *pmu_name, char *terms, struct error *error)
{
	char first[PMU_NAME_SIZE] = "";
	struct pmu pmu;

	if (!find_pmu(&pmu, pmu_name))
		return parse_terms(event, pmu_name, terms, error);
	/* The instances of a device all have the same terms. */
	if (pmu.instances)
		pmu_each_instance(kernel_root(), pmu.name, keep_first_name, first);
	bool parsed = parse_terms(event, *first ? first : pmu.name, terms, error);

	text_copy(event->pmu, sizeof(event->pmu), pmu.name);
	return parsed;
}

struct bare_search {
	const char *name;
	struct event *event;
	struct error *error;
	enum parse_result result;
};

static void parse_if_listed(const char *pmu, void *context)
{
	struct bare_search *search = context;
	struct event *event = search->event;
	struct event own = *event;

	own.attr.config = own.attr.config1 = 0;
	if (search->result == PARSE_FAILED ||
	    !file_exists(PMU_FILE "events/%s", kernel_root(), pmu, search->name) ||
	    !choose_pmu(&own, pmu))
		return;
	size_t prefix = pmu_prefix_length(pmu);

	if (search->result == PARSE_OK && own.class != EVENT_CORE && pmu[prefix] &&
	    pmu_prefix_length(event->pmu) == prefix && !strncmp(event->pmu, pmu, prefix)) {
		event->pmu[prefix] = '\0';
		return;
	}
	if (search->result == PARSE_OK && (own.class != EVENT_CORE || event->class != EVENT_CORE)) {
		error_set(search->error, "several PMUs have an event \"%s\" (write %s/%s/)",
			  search->name, pmu, search->name);
		search->result = PARSE_FAILED;
		return;
	}
	search->result = apply_listed(&own, search->name, search->error);
	*event = own;
	if (own.class != EVENT_CORE || event->variant_count == MAX_CORE_PMUS)
		return;
	event->variants[event->variant_count++] =
		(struct pmu_code){ own.attr.type, own.attr.config, own.attr.config1 };
	if (event->variant_count > 1)
		*event->pmu = '\0';
}

enum parse_result sysfs_parse_bare(struct event *event, const char *name, struct error *error)
{
	struct bare_search search = { name, event, error, PARSE_NOT_MINE };

	if (*name && is_event_file(name))
		directory_each(parse_if_listed, &search, "%s" PMU_DIRECTORY, kernel_root());
	if (search.result != PARSE_NOT_MINE || !is_listed_elsewhere(name))
		return search.result;
	event->class =
		text_after(name, "topdown-") || !strcmp(name, "slots") ? EVENT_CORE : EVENT_OTHER;
	event_set_unsupported(event, name);
	return PARSE_OK;
}

static void take_scale_if_same(const char *name, void *context)
{
	struct event *event = context;
	struct event listed = *event;
	struct error error;

	listed.attr.config = listed.attr.config1 = listed.attr.config2 = 0;
	if (apply_listed(&listed, name, &error) == PARSE_OK && event_same_source(&listed, event))
		*event = listed;
}

void sysfs_adopt(struct event *event, const char *pmu_name)
{
	if (choose_pmu(event, pmu_name) && event->class == EVENT_OTHER)
		directory_each(take_scale_if_same, event, PMU_FILE "events", kernel_root(),
			       pmu_name);
}

struct listing {
	event_visitor *visit;
	void *context;
	const char *pmu;
};

static void list_event(const char *file, void *context)
{
	const struct listing *listing = context;
	char name[EVENT_NAME_SIZE];
	char terms[EVENT_NAME_SIZE];

	if (!is_event_file(file))
		return;
	snprintf(name, sizeof(name), "%s/%s/", listing->pmu, file);
	file_read_text(terms, sizeof(terms), PMU_FILE "events/%s", kernel_root(), listing->pmu,
		       file);
	listing->visit(&(struct event_entry){ name, NULL, terms, KIND_PMU }, listing->context);
}

static void list_pmu(const char *pmu, void *context)
{
	struct listing *listing = context;

	listing->pmu = pmu;
	directory_each(list_event, listing, PMU_FILE "events", kernel_root(), pmu);
}

void sysfs_each(event_visitor *visit, void *context)
{
	struct listing listing = { visit, context, NULL };

	directory_each(list_pmu, &listing, "%s" PMU_DIRECTORY, kernel_root());
}
