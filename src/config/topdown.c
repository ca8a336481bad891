#include "config/topdown.h"

#include <math.h>
#include <sys/param.h>

#include "util/text.h"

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

struct topdown *topdown_deepest(const struct config *config)
{
	return topdown_built_in(config);
}
