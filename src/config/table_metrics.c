#include "config/table_metrics.h"

#include "config/constants.h"
#include "config/imported.h"
#include "counter/event_kinds.h"
#include "util/text.h"

/* A longer formula names the metrics that it uses, so that it still fits in a recording. */
#define MAX_EXPANDED 4096
#define MAX_RECORDABLE 16000

static bool is_configured(const struct config *config, const char *name)
{
	return document_find(&config->document, SECTION_METRIC, name) ||
	       document_find(&config->document, SECTION_EVENTS, name) || input_find(name) >= 0 ||
	       field_find(name) >= 0;
}

static bool could_be_bare_name(const struct config *config, const char *name)
{
	return !strpbrk(name, "-:/") && strcmp(name, "slots") != 0 &&
	       !is_configured(config, name) && !generic_parse(&(struct event){ 0 }, name);
}

static const struct table_metric *find_qualified(const char *name)
{
	char copy[EVENT_NAME_SIZE], *rest = copy;

	text_copy(copy, sizeof(copy), name);
	const char *pmu = strsep(&rest, "/"), *own = strsep(&rest, "/");

	return rest && !*rest && !strpbrk(own, ",=") ? tables_metric(own, pmu) : NULL;
}

const struct table_metric *config_find_table_metric(const struct config *config, const char *name)
{
	return could_be_bare_name(config, name) ? tables_metric(name, NULL) : find_qualified(name);
}

void config_table_metric_name(const struct config *config, const struct table_metric *metric,
			      char *name, size_t size)
{
	if (could_be_bare_name(config, metric->name) &&
	    !strcmp(tables_metric(metric->name, NULL)->pmu, metric->pmu))
		text_copy(name, size, metric->name);
	else
		snprintf(name, size, "%s/%s/", metric->pmu, metric->name);
}

static struct imported_metric *imported_of(const struct config *config,
					   const struct table_metric *metric)
{
	const struct tables *tables = tables_in_force();

	return imported_at(config, (size_t)(metric - tables->metrics.items), tables->metrics.len);
}

bool table_metric_is_for_core_type(const struct table_metric *metric)
{
	return tables_in_force()->hybrid &&
	       (text_after(metric->pmu, "cpu_") || text_after(metric->pmu, "armv"));
}

struct translation {
	const struct config *config;
	const struct table_metric *metric;
	bool expand; /* other metrics are written out */
	bool of_threshold;
};

/* Takes over the name. Formulas in the tables want values before scaling. */
static char *unscaled(char *name, double scale)
{
	char *quoted = formula_quote_name(name), *divisor = formula_quote_number(scale);
	char *text = scale == 1 ? xstrdup(quoted) : xasprintf("%s / %s", quoted, divisor);

	free(name);
	free(quoted);
	free(divisor);
	return text;
}

/* `written` is a name with or without modifiers, as "CYCLES:k". */
static char *name_of_event(const struct translation *translation, const char *written)
{
	const struct config *config = translation->config;
	const struct table_metric *metric = translation->metric;
	size_t length = strcspn(written, ":");
	char *base = xstrndup(written, length), *name;
	const char *modifiers = written + length + !!written[length];
	const struct table_event *listed = tables_event(base, NULL);
	bool shadowed = is_configured(config, base) || tables_metric(base, NULL);
	struct event generic = { 0 };
	bool of_cores = listed ? tables_event(base, metric->pmu) != NULL
			       : !generic_parse(&generic, base) || generic.class == EVENT_CORE;

	/* With a comma in it, the name can only be an event's. */
	if (text_iequal(base, "TSC"))
		name = xasprintf("msr/tsc/%s", modifiers);
	else if (table_metric_is_for_core_type(metric) && of_cores)
		name = xasprintf("%s/%s%s/%s", metric->pmu, base, shadowed ? "," : "", modifiers);
	else if (listed && shadowed)
		name = xasprintf("%s/%s,/%s", listed->pmu, base, modifiers);
	else
		name = xstrdup(written);
	free(base);
	return name;
}

/* The modifier R stands for the mean time that the event's instructions take to retire. */
static bool asks_for_latency(const char *name)
{
	const char *last = strrchr(name, 'R');

	return last && last > name && !last[1] && strchr(":/", last[-1]);
}

static bool replace_event(const struct translation *translation, const char *written, char **text,
			  struct error *error)
{
	const struct config *config = translation->config;
	char *name = strchr(written, '/') ? xstrdup(written) : name_of_event(translation, written);
	struct event event;

	if (document_find(&config->document, SECTION_METRIC, name) ||
	    config_find_table_metric(config, name)) {
		free(name);
		return fail(error, "a metric has the name of its event \"%s\"", written);
	}
	if (asks_for_latency(written)) {
		free(name);
		return fail(error, "it needs the latency of %s, which only samples give", written);
	}
	/* Only the events of other PMUs than the cores' have a scale. */
	bool scaled = config_event(config, name, &event, error) && event.class == EVENT_OTHER;

	*text = unscaled(name, scaled ? event.scale : 1);
	return true;
}

static char *expand(const struct config *config, size_t index, struct error *error);

static const struct table_metric *find_used(const struct translation *translation, const char *name)
{
	const struct table_metric *metric = translation->metric;
	const struct table_metric *used = tables_metric(name, metric->pmu);

	used = used ? used : tables_metric(name, NULL);
	used = used ? used : find_qualified(name);
	if (used && table_metric_is_for_core_type(used) && table_metric_is_for_core_type(metric) &&
	    strcmp(used->pmu, metric->pmu) != 0)
		return NULL;
	/* A metric may have the name of the event that it is made from. */
	return used == metric && !translation->of_threshold && tables_event(name, NULL) ? NULL
											: used;
}

static bool replace_name(const char *name, char **text, void *context, struct error *error)
{
	const struct translation *translation = context;
	const struct config *config = translation->config;
	const struct table_metric *used = find_used(translation, name);
	char own[EVENT_NAME_SIZE];

	if (!strcmp(name, "duration_time") || !strcmp(name, "NaN")) {
		*text = xstrdup(*name == 'N' ? "0 / 0" : inputs[INPUT_INTERVAL].name);
		return true;
	}
	if (!used)
		return input_find(name) >= 0 || replace_event(translation, name, text, error);
	const char *expanded = imported_expand(config, imported_of(config, used), expand, error);

	if (!expanded)
		return false;
	config_table_metric_name(config, used, own, sizeof(own));
	*text = translation->expand ? xstrdup(expanded) : unscaled(xstrdup(own), used->scale);
	return true;
}

/* The constants go first, so that the names in a dead branch are never looked up. */
static char *translate(struct translation translation, const char *written, struct error *error)
{
	char *live = constants_fold(translation.config, written, translation.metric->pmu, error);
	char *text = live ? formula_rewrite(live, replace_name, &translation, error) : NULL;

	free(live);
	return text;
}

static char *expand(const struct config *config, size_t index, struct error *error)
{
	const struct table_metric *metric = &tables_in_force()->metrics.items[index];
	char *text =
		translate((struct translation){ config, metric, true }, metric->formula, error);

	if (!text || strlen(text) > MAX_EXPANDED) {
		free(text);
		text = translate((struct translation){ config, metric }, metric->formula, error);
	}
	if (!text)
		return NULL;
	double number;

	/* The tables give 0 where an event is missing, but the value is then unknown. */
	if (text_to_double(text, &number) && strstr(metric->formula, "has_event"))
		error_set(error, "this machine lacks its events");
	else if (strlen(text) > MAX_RECORDABLE)
		error_set(error, "its formula is longer than %d bytes", MAX_RECORDABLE);
	else
		return text;
	free(text);
	return NULL;
}

static bool has_outer_alternative(const char *text)
{
	for (int depth = 0; *text; text++) {
		depth += (*text == '(') - (*text == ')');
		if (!depth && (strchr("|^", *text) || text_after(text, " if ")))
			return true;
	}
	return false;
}

/*
 * Most thresholds start with a limit on the metric itself, as "tma_l1_bound > 0.1 & ...". That is
 * its `warn`, and the rest is the gate that this gives. For any other, all of it is the gate.
 */
static const char *split_threshold(const struct table_metric *metric, struct threshold *warn)
{
	const char *rest = text_iafter(metric->threshold, metric->name);
	char *end;

	*warn = (struct threshold){ COMPARE_AT_LEAST, 0 };
	rest = rest ? rest + strspn(rest, " ") : "";
	if ((*rest != '<' && *rest != '>') || has_outer_alternative(rest))
		return metric->threshold;
	double limit = strtod(rest + 1, &end);
	bool has_number = end > rest + 1;

	end += strspn(end, " ");
	if (!has_number || (*end && *end != '&'))
		return metric->threshold;
	*warn = (struct threshold){ *rest == '<' ? COMPARE_BELOW : COMPARE_ABOVE,
				    limit * metric->scale };
	return end + !!*end;
}

static void set_threshold(const struct config *config, const struct table_metric *metric,
			  struct imported_metric *imported)
{
	const char *gate = split_threshold(metric, &imported->def.warn);
	struct translation translation = { config, metric, .of_threshold = true };
	struct error ignored;

	if (*gate && config->table_thresholds)
		imported_set_gate(imported, translate(translation, gate, &ignored),
				  (struct threshold){ COMPARE_ABOVE, 0 });
	else if (gate == metric->threshold)
		imported->def.warn.comparison = COMPARE_NEVER;
}

static void describe(const struct table_metric *metric, struct imported_metric *imported)
{
	bool percent = *metric->unit == '%' || text_after(metric->unit, "percent");
	const char *core_type =
		!table_metric_is_for_core_type(metric) ? NULL : pmu_core_type(metric->pmu);
	char *title = xasprintf("%s%s%s%s", core_type ? core_type : "", core_type ? ":" : "",
				metric->name, percent ? "%" : "");
	char *help = *metric->unit && !percent ? xasprintf("%s (%s)", metric->summary, metric->unit)
					       : xstrdup(metric->summary);

	imported_describe(imported, KEY_TITLE, title);
	imported_describe(imported, KEY_HELP, help);
	imported->def.decimals = percent ? 1 : -1;
	free(title);
	free(help);
}

const struct metric_def *config_table_metric(const struct config *config,
					     const struct table_metric *metric)
{
	/* Some tables define a metric twice, and the first holds. */
	metric = tables_metric(metric->name, metric->pmu);
	struct imported_metric *imported = imported_of(config, metric);
	char name[EVENT_NAME_SIZE];
	struct error error;

	if (imported->def.section)
		return &imported->def;
	const char *expanded = imported_expand(config, imported, expand, &error);
	char *factor = formula_quote_number(metric->scale);
	char *scaled =
		expanded && metric->scale != 1 ? xasprintf("%s * (%s)", factor, expanded) : NULL;

	config_table_metric_name(config, metric, name, sizeof(name));
	imported_define(config, imported, name, scaled ? scaled : expanded, &error);
	imported->def.listed = metric;
	describe(metric, imported);
	if (*metric->threshold && !imported->def.problem)
		set_threshold(config, metric, imported);
	free(factor);
	free(scaled);
	return &imported->def;
}

static int by_text(const void *a, const void *b)
{
	return text_icompare(*(char *const *)a, *(char *const *)b);
}

void table_group_names(string_list *names)
{
	size_t kept = 0;

	vec_each(metric, &tables_in_force()->metrics)
		for (const char *at = metric->groups; *(at += strspn(at, ";"));
		     at += strcspn(at, ";"))
			*vec_push(names) = xstrndup(at, strcspn(at, ";"));
	vec_sort(names, by_text);
	vec_each(name, names) {
		if (kept && text_iequal(names->items[kept - 1], *name))
			free(*name);
		else
			names->items[kept++] = *name;
	}
	names->len = kept;
}
