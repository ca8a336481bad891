#include "tui/topdown_counting.h"

#include "collect/switch/layout.h"

static bool same_nodes(const struct topdown_request *a, const struct topdown_request *b)
{
	return a->nodes.len == b->nodes.len &&
	       (!a->nodes.len ||
		(a->scope == b->scope &&
		 !memcmp(a->nodes.items, b->nodes.items, a->nodes.len * sizeof(*a->nodes.items))));
}

/* The other scope gets no events, so that its groups take no counters from the tree's. */
static void list_columns(struct topdown_counting *counting)
{
	for (int scope = 0; scope < SCOPE_COUNT; scope++) {
		string_list *names = &counting->columns.columns[scope];

		names->len = 0;
		*vec_push(names) = (char *)"pid";
		*vec_push(names) = (char *)"cpu";
		vec_each(node, &counting->asked.nodes)
			if (counting->asked.scope == (enum scope)scope)
				*vec_push(names) = counting->tree->nodes.items[*node].metric;
		*vec_push(names) = (char *)"command";
	}
}

struct plan *topdown_counting_plan(struct topdown_counting *counting, struct monitor *monitor,
				   const struct topdown_request *request, struct error *error)
{
	static const struct topdown_request none;

	*error->text = '\0';
	request = request ? request : &none;
	if (same_nodes(request, &counting->asked))
		return NULL;
	counting->asked.scope = request->scope;
	counting->asked.nodes.len = 0;
	vec_each(node, &request->nodes)
		*vec_push(&counting->asked.nodes) = *node;
	list_columns(counting);
	monitor->topdown = request->nodes.len ? &counting->columns : NULL;
	struct plan *plan = monitor_plan(monitor, monitor->config, monitor->plan->screen, error);

	if (plan && monitor->topdown && plan->counters.len > SWITCH_MAX_COUNTERS &&
	    collector_engine(monitor->collector)->engine == ENGINE_SWITCH) {
		error_set(
			error,
			"The open nodes need %zu events, and the switch engine counts at most %d. "
			"Close a node, or press F.",
			plan->counters.len, SWITCH_MAX_COUNTERS);
		plan_free(plan);
		return NULL;
	}
	if (plan)
		*error->text = '\0';
	return plan;
}

void topdown_counting_done(struct topdown_counting *counting)
{
	topdown_free(counting->tree);
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		vec_free(&counting->columns.columns[scope]);
	vec_free(&counting->asked.nodes);
}
