#include "model/topdown.h"

#include "util/text.h"

void topdown_free(struct topdown *tree)
{
	if (!tree)
		return;
	vec_each(node, &tree->nodes) {
		free(node->metric);
		free(node->title);
		free(node->label);
		free(node->explanation);
		free(node->sample);
	}
	vec_free(&tree->nodes);
	free(tree);
}

struct ref topdown_ref(const struct topdown_node *node, const struct plan *plan)
{
	for (size_t i = 0; node->metric && i < plan->metrics.len; i++)
		if (text_iequal(node->metric, plan->metrics.items[i].name))
			return (struct ref){ REF_METRIC, i };
	return (struct ref){ REF_NONE, 0 };
}

struct value *topdown_values(const struct topdown *tree, const struct plan *plan,
			     const struct figures *figures)
{
	struct value *values = xcalloc(tree->nodes.len, sizeof(*values));

	for (size_t i = 0; i < tree->nodes.len; i++) {
		struct ref ref = topdown_ref(&tree->nodes.items[i], plan);
		bool planned = ref.kind == REF_METRIC &&
			       plan->metrics.items[ref.index].scopes & SCOPE_BIT(figures->scope);

		values[i] = planned ? figures_value(figures, plan, ref)
				    : value_unknown(PTOP_UNMONITORED);
	}
	return values;
}
