#include "config/topdown.h"

#include <math.h>
#include <sys/param.h>

#include "config/table_metrics.h"
#include "counter/tables.h"
#include "util/text.h"

#define DEEPEST_LEVEL 16

/* The first two levels, which all vendors share, in the order in which they are shown. */
static const struct share {
	const char *name, *parent;
	const char *synonyms; /* in AMD's tables, and in Intel's for E-cores */
	const char *phrase, *sample, *advice;
} shares[] = {
	{ "retiring", "", "", "do useful work", "instructions",
	  "The core is busy, so the program gets faster only by doing less, or with vector "
	  "instructions." },
	{ "heavy_operations", "retiring", "retiring_microcode", "run complex instructions",
	  "cycles", "Look for string instructions, gathers, and arithmetic on denormal numbers." },
	{ "light_operations", "retiring", "retiring_fastpath", "do useful work", "instructions",
	  "A loop that spins on a lock counts here too." },
	{ "bad_speculation", "", "", "go to work that is thrown away", "branch-misses",
	  "The core runs ahead on a guess, and starts over when the guess was wrong." },
	{ "branch_mispredicts", "bad_speculation", "bad_speculation_mispredicts",
	  "are lost to mispredicted branches", "branch-misses",
	  "Sort the data that conditions depend on, or replace a branch with arithmetic." },
	{ "machine_clears", "bad_speculation", "bad_speculation_pipeline_restarts",
	  "are lost when the pipeline is cleared", "cycles",
	  "Look for threads that write to one cache line, and for code that modifies itself." },
	{ "frontend_bound", "", "", "wait for instructions", "cycles",
	  "The front end is the part of the core that fetches and decodes them." },
	{ "fetch_latency", "frontend_bound", "ifetch_latency frontend_bound_latency",
	  "wait for code to be fetched", "L1-icache-load-misses",
	  "Build with profile-guided optimisation, or put the code on huge pages." },
	{ "fetch_bandwidth", "frontend_bound", "ifetch_bandwidth frontend_bound_bandwidth",
	  "wait for code to be decoded", "cycles",
	  "Make hot loops smaller, with fewer taken branches." },
	{ "backend_bound", "", "", "wait for data or for execution units", "cycles",
	  "The back end is the part of the core that executes instructions." },
	{ "memory_bound", "backend_bound", "backend_bound_memory", "wait for memory",
	  "cache-misses",
	  "Shrink the data, read it in order, or work on it in blocks that fit a cache." },
	{ "resource_bound", "backend_bound", "", "wait for room in the core's queues", "cycles",
	  "The cache screen shows whether loads are the cause." },
	{ "core_bound", "backend_bound", "backend_bound_cpu", "wait for execution units", "cycles",
	  "Avoid division, and split long chains of dependent steps." },
	{ "smt_contention", "", "", "go to the core's other thread", "cycles",
	  "Pin the task to a core of its own." },
};

static bool holds_word(const char *words, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = words; length && (at = strstr(at, word)); at++)
		if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

static const char *without_prefix(const char *name)
{
	return text_after(name, "tma_") ? text_after(name, "tma_") : name;
}

/* ARRAY_LEN(shares) for a node that is none of them. */
static size_t share_of(const char *name)
{
	size_t i = 0;

	name = without_prefix(name);
	while (i < ARRAY_LEN(shares) && strcmp(shares[i].name, name) != 0 &&
	       !holds_word(shares[i].synonyms, name))
		i++;
	return i;
}

static char *label_of(const char *name)
{
	static const char capitals[] =
		"alu amx avx c01 c02 cisc cxl dram dsb dtlb fb fp hbm itlb l1 l2 "
		"l3 lcp lsd mba mite ms pmm smt sq sse stlb";
	static const char *const spelt_out[][2] = { { "frontend", "front-end" },
						    { "backend", "back-end" },
						    { "mem", "memory" } };
	char label[128] = "", copy[128];

	text_copy(copy, sizeof(copy), without_prefix(name));
	for (char *rest = copy; rest;) {
		char *word = strsep(&rest, "_");
		const char *shown = word;
		bool in_capitals = holds_word(capitals, word);

		for (char *at = word; in_capitals && *at; at++)
			*at = (char)(is_digit(*at) ? *at : *at - 'a' + 'A');
		for (size_t i = 0; i < ARRAY_LEN(spelt_out); i++)
			shown = strcmp(word, spelt_out[i][0]) ? shown : spelt_out[i][1];
		text_append(label, sizeof(label), "%s%s", *label ? " " : "", shown);
	}
	return xstrdup(label);
}

/* Takes over the node's strings. Nodes must come in their final order. */
static size_t add_node(struct topdown *tree, size_t parent, struct topdown_node node)
{
	node.parent = parent;
	node.level = parent == NO_NODE ? 0 : tree->nodes.items[parent].level + 1;
	tree->depth = MAX(tree->depth, node.level);
	*vec_push(&tree->nodes) = node;
	for (size_t at = tree->nodes.len - 1; at != NO_NODE; at = tree->nodes.items[at].parent)
		tree->nodes.items[at].end = tree->nodes.len;
	return tree->nodes.len - 1;
}

static size_t add_root(struct topdown *tree, const char *pmu)
{
	static const char *const types[][2] = { { "cpu_core", "P-cores" },
						{ "cpu_atom", "E-cores" },
						{ "cpu_lowpower", "Low-power E-cores" } };
	const char *label = pmu;

	for (size_t i = 0; i < ARRAY_LEN(types); i++)
		label = strcmp(pmu, types[i][0]) ? label : types[i][1];
	return add_node(tree, NO_NODE,
			(struct topdown_node){ .title = xstrdup(pmu), .label = xstrdup(label) });
}

static void drop_if_bare(struct topdown *tree, size_t root)
{
	if (topdown_has_children(tree, root))
		return;
	free(tree->nodes.items[root].title);
	free(tree->nodes.items[root].label);
	tree->nodes.len--;
}

/* `pmu` is empty unless the CPU is hybrid. */
static char *on_core_type(const char *pmu, const char *name)
{
	return *pmu ? xasprintf("%s/%s/", pmu, name) : xstrdup(name);
}

static bool has_encodings(const struct config *config, const struct metric_def *def)
{
	vec_each(name, &def->formula.names) {
		const struct metric_def *used = config_metric(config, *name);
		struct event event;
		struct error ignored;

		if (used ? !has_encodings(config, used)
			 : input_find(*name) < 0 && config_event(config, *name, &event, &ignored) &&
				    event.encoded != PTOP_EXACT)
			return false;
	}
	return true;
}

static const struct metric_def *ini_metric(const struct config *config, const char *prefix,
					   const char *name)
{
	char whole[64];

	snprintf(whole, sizeof(whole), "%s%s", prefix, name);
	const struct section *section = document_find(&config->document, SECTION_METRIC, whole);

	return section ? section->definition : NULL;
}

/* A metric for one core type has a prefix. The P-cores' memory, heavy and light shares need none.
 */
static const struct metric_def *metric_of_share(const struct config *config, const char *name,
						bool e_core)
{
	const struct metric_def *def = ini_metric(config, e_core ? "e_" : "p_", name);

	if (!def && e_core == !strcmp(name, "resource_bound"))
		def = ini_metric(config, "", name);
	return def && has_encodings(config, def) ? def : NULL;
}

static void add_shares(struct topdown *tree, const struct config *config, const char *pmu,
		       bool e_core)
{
	size_t root = add_root(tree, pmu), upper = NO_NODE;

	for (const struct share *share = shares; share < shares + ARRAY_LEN(shares); share++) {
		const struct metric_def *def = metric_of_share(config, share->name, e_core);

		if (!*share->parent)
			upper = NO_NODE;
		if (!def || (*share->parent && upper == NO_NODE))
			continue;
		const struct metric_def *general = ini_metric(config, "", share->name);
		const char *help = section_text(general->section, KEY_HELP);
		size_t node = add_node(
			tree, *share->parent ? upper : root,
			(struct topdown_node){
				.metric = xstrdup(def->section->name),
				.title = on_core_type(pmu, share->name),
				.label = label_of(share->name),
				.explanation = xstrdup(help ? help : ""),
				.sample = on_core_type(pmu, share->sample),
				.phrase = share->phrase,
				.advice = share->advice,
				.limit = general->warn.comparison ? general->warn.limit : HUGE_VAL,
				.useful = share == shares,
			});

		upper = *share->parent ? upper : node;
	}
	drop_if_bare(tree, root);
}

struct topdown *topdown_built_in(const struct config *config)
{
	struct topdown *tree = xcalloc(1, sizeof(*tree));
	bool has_e_cores = ini_metric(config, "e_", "retiring");
	bool hybrid = has_e_cores && ini_metric(config, "p_", "retiring");

	if (hybrid || !has_e_cores)
		add_shares(tree, config, hybrid ? "cpu_core" : "", false);
	if (has_e_cores)
		add_shares(tree, config, hybrid ? "cpu_atom" : "", true);
	return tree;
}

/* A threshold starts with the node's own limit, and goes on to those of its ancestors. */
static double limit_of(const struct table_metric *metric)
{
	const char *rest =
		text_after(metric->threshold + strspn(metric->threshold, "( "), metric->name);

	rest = rest ? text_after(rest + strspn(rest, " "), ">") : NULL;
	return rest ? metric->scale * strtod(rest, NULL) : HUGE_VAL;
}

/* The lists of events and of related metrics that end a description are of no use to a reader. */
static char *explanation_of(const struct table_metric *metric)
{
	static const char *const endings[] = { " Sample with:", " Related metrics:" };
	char *text = xstrdup(*metric->description ? metric->description : metric->summary);

	for (size_t i = 0; i < ARRAY_LEN(endings); i++) {
		char *ending = strstr(text, endings[i]);

		if (ending)
			*ending = '\0';
	}
	for (char *at = text; *at; at++)
		*at = (char)(is_space(*at) ? ' ' : *at);
	return text;
}

/* The events that Intel derives from `slots` cannot be sampled, and are never among these. */
static char *sample_of(const struct table_metric *metric, const char *pmu, const char *otherwise)
{
	char *name = xstrndup(metric->sample_with, strcspn(metric->sample_with, ","));
	const struct table_event *event = *name ? tables_event(name, metric->pmu) : NULL;
	char *sample = on_core_type(pmu, event ? event->name : otherwise);

	free(name);
	if (!event || !event->precise)
		return sample;
	char *precise = xasprintf("%s%s", sample, *pmu ? "P" : ":P");

	free(sample);
	return precise;
}

static struct topdown_node node_of(const struct config *config, const struct table_metric *metric,
				   const char *pmu)
{
	size_t index = metric->level <= 2 ? share_of(metric->name) : ARRAY_LEN(shares);
	const struct share *share = index < ARRAY_LEN(shares) ? &shares[index] : NULL;
	char name[EVENT_NAME_SIZE];

	config_table_metric_name(config, metric, name, sizeof(name));
	return (struct topdown_node){
		.metric = xstrdup(name),
		.title = on_core_type(pmu, metric->name),
		.label = label_of(share ? share->name : metric->name),
		.explanation = explanation_of(metric),
		.sample = sample_of(metric, pmu, share ? share->sample : "cycles"),
		.phrase = share ? share->phrase : NULL,
		.limit = limit_of(metric),
		.useful = share == shares,
	};
}

/* Such a node is a constant on this machine, as the one for persistent memory is without any. */
static bool is_moot(const struct config *config, const struct table_metric *metric)
{
	const struct metric_def *def = config_table_metric(config, metric);

	return !def->problem && !def->formula.names.len;
}

/* `above` is NULL for a root. The shared nodes come first, and the others in the tables' order. */
static void add_listed(struct topdown *tree, const struct config *config, const char *pmu,
		       size_t parent, const struct table_metric *above)
{
	const struct tables *tables = tables_in_force();
	int level = tree->nodes.items[parent].level + 1;

	for (size_t rank = 0; level <= DEEPEST_LEVEL && rank <= ARRAY_LEN(shares); rank++) {
		vec_each(metric, &tables->metrics) {
			if (metric->level != level || strcmp(metric->pmu, pmu) != 0 ||
			    (above && !text_iequal(metric->parent, above->name)) ||
			    !(*metric->unit == '%' || text_after(metric->unit, "percent")) ||
			    share_of(metric->name) != rank || is_moot(config, metric))
				continue;
			struct topdown_node node =
				node_of(config, metric, tables->hybrid ? pmu : "");

			add_listed(tree, config, pmu, add_node(tree, parent, node), metric);
		}
	}
}

static void add_listed_tree(struct topdown *tree, const struct config *config, const char *pmu)
{
	const char *type = tables_in_force()->hybrid ? pmu : "";

	each_topdown_root(root, tree) if (!strcmp(tree->nodes.items[root].title, type)) return;
	size_t root = add_root(tree, type);

	add_listed(tree, config, pmu, root, NULL);
	drop_if_bare(tree, root);
}

struct topdown *topdown_deepest(const struct config *config)
{
	const struct tables *tables = tables_in_force();
	struct topdown *own = topdown_built_in(config), *listed = xcalloc(1, sizeof(*listed));

	listed->from_tables = true;
	add_listed_tree(listed, config, "cpu_core");
	vec_each(metric, &tables->metrics)
		if (metric->level == 1)
			add_listed_tree(listed, config, metric->pmu);
	bool takes_listed = listed->depth >= MAX(own->depth, 1);

	topdown_free(takes_listed ? own : listed);
	return takes_listed ? listed : own;
}
