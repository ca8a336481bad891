#include "stat/topdown.h"

#include <math.h>
#include <sys/param.h>

#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"
#include "view/topdown_path.h"

#define NAME_WIDTH 52
#define SHARE_WIDTH 8

static bool fail_too_deep(const struct topdown *tree, unsigned level, struct error *error)
{
	if (!tree->depth)
		return fail(error, "ptop finds no top-down events on this CPU (`ptop doctor` says "
				   "what counts here, and `ptop tables import` may add some)");
	return fail(
		error, "top-down has no level %u here (use --td-level %d%s)", level, tree->depth,
		tree->from_tables ? ", the deepest in this CPU's tables"
				  : ", or run `ptop tables import` for the vendor's deeper levels");
}

/* --cputype takes "atom" for the PMU "cpu_atom". */
static bool is_wanted(const struct topdown *tree, size_t node, const char *core_type)
{
	while (tree->nodes.items[node].level)
		node = tree->nodes.items[node].parent;
	const char *pmu = tree->nodes.items[node].title, *mark = strchr(pmu, '_');

	return !core_type || !mark || !strcmp(core_type, pmu) || !strcmp(core_type, mark + 1);
}

bool stat_topdown_choose(struct topdown **tree, const struct config *config, unsigned level,
			 const char *core_type, string_list *names, struct error *error)
{
	struct topdown *found = topdown_built_in(config);

	/* Imported tables change no name that a script has relied on without them. */
	if (found->depth < (int)MAX(level, 1)) {
		topdown_free(found);
		found = topdown_deepest(config);
	}
	level = level ? level : (unsigned)(found->from_tables ? 1 : MAX(found->depth, 1));
	/* That screen's metrics add up the core types of a hybrid CPU. */
	if (level == 1 && !found->from_tables && (!found->depth || *found->nodes.items->label)) {
		topdown_free(found);
		return true;
	}
	*tree = found;
	if ((int)level > found->depth)
		return fail_too_deep(found, level, error);
	for (int each = 1; each <= (int)level; each++)
		for (size_t i = 0; i < found->nodes.len; i++)
			if (found->nodes.items[i].level == each && is_wanted(found, i, core_type))
				*vec_push(names) = xstrdup(found->nodes.items[i].metric);
	return true;
}

static bool is_column(const struct plan *plan, struct ref ref)
{
	return refs_hold(&plan->columns[SCOPE_TASK], ref) ||
	       refs_hold(&plan->columns[SCOPE_CPU], ref);
}

void stat_topdown_entitle(struct topdown *tree, struct plan *plan)
{
	vec_each(node, &tree->nodes) {
		struct ref ref = topdown_ref(node, plan);
		bool shown = ref.kind == REF_METRIC && is_column(plan, ref);

		replace_string(&node->metric, shown ? node->title : NULL);
		if (shown)
			replace_string(&plan->metrics.items[ref.index].name, node->title);
	}
}

static void print_node(const struct topdown *tree, const struct value *values,
		       const struct topdown_choice *choices, size_t index, FILE *out)
{
	const struct topdown_node *node = &tree->nodes.items[index];
	const char *slash = strchr(node->title, '/');
	struct value value = values[index];
	char name[EVENT_NAME_SIZE];

	if (value.status == PTOP_IDLE)
		value.status = PTOP_UNDEFINED;
	struct cell cell = cell_of_value(value, 1, SHARE_WIDTH);

	/* The verdict above has named the core type. */
	utf8_copy_printable(name, sizeof(name), slash ? slash + 1 : node->title);
	name[strcspn(name, "/")] = '\0';
	fprintf(out, " %c%*s%-*s%*s%s", topdown_is_on_path(tree, choices, index) ? '>' : ' ',
		2 * node->level - 1, "", MAX(NAME_WIDTH - 2 * node->level, 0), name, SHARE_WIDTH,
		cell_text(&cell), value_known(value) ? "%" : "");
	bool over = topdown_is_over_limit(tree, values, index);

	if (value_known(value) && value.coverage < 1)
		fprintf(out, " %c  (%.2f%%)\n", over ? '!' : ' ',
			floor(1e4 * value.coverage) / 100);
	else
		fputs(over ? " !\n" : "\n", out);
}

void stat_topdown_print(const struct topdown *tree, const struct plan *plan,
			const struct figures *figures, FILE *out)
{
	struct value *values = topdown_values(tree, plan, figures);
	struct topdown_choice *choices = xcalloc(tree->nodes.len, sizeof(*choices));
	bool first = true;

	topdown_judge(tree, values, choices);
	each_topdown_root(root, tree)
	{
		const struct topdown_node *type = &tree->nodes.items[root];
		bool elsewhere = *type->label && values[root + 1].status == PTOP_UNDEFINED;
		char verdict[TOPDOWN_VERDICT_SIZE];

		if (!type[1].metric)
			continue;
		if (!topdown_verdict(tree, values, choices, root, verdict))
			text_copy(verdict, sizeof(verdict),
				  elsewhere ? "it did not run on these"
					    : "Too little was counted for a verdict");
		fprintf(out, "%s %s%s", first ? "" : "\n", type->label, *type->label ? ": " : "");
		display_print(out, verdict);
		fputs(elsewhere ? ".\n" : ".\n\n", out);
		first = false;
		for (size_t i = root + 1; !elsewhere && i < type->end; i++)
			if (tree->nodes.items[i].metric)
				print_node(tree, values, choices, i, out);
	}
	free(choices);
	free(values);
}
