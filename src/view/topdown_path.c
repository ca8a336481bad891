#include "view/topdown_path.h"

#include <math.h>
#include <stdio.h>

#include "util/text.h"
#include "view/cell.h"

/* These three are in percentage points. */
#define LEAST_TO_FOLLOW 2
#define CLEAR_LEAD 2
/* Useful work is followed only where it is so much more than any loss. */
#define USEFUL_HANDICAP 50
#define FRAMES_TO_TAKE_OVER 3

static bool has_share(struct value value)
{
	return value_known(value) && value.status != PTOP_IDLE;
}

static double score(const struct topdown *tree, const struct value *values, size_t node)
{
	if (node == NO_NODE)
		return LEAST_TO_FOLLOW;
	if (!has_share(values[node]))
		return 0;
	return values[node].number - (tree->nodes.items[node].useful ? USEFUL_HANDICAP : 0);
}

/* A child that has yet to get a counter could be the worst, so the choice waits for it. */
static bool can_judge(const struct topdown *tree, const struct value *values, size_t node)
{
	bool any = false;

	each_topdown_child(child, tree, node)
	{
		if (values[child].status == PTOP_NOT_COUNTED ||
		    values[child].status == PTOP_UNMONITORED)
			return false;
		any |= has_share(values[child]);
	}
	return any;
}

void topdown_judge(const struct topdown *tree, const struct value *values,
		   struct topdown_choice *choices)
{
	for (size_t node = 0; node < tree->nodes.len; node++) {
		struct topdown_choice *choice = &choices[node];
		size_t worst = NO_NODE;

		if (!can_judge(tree, values, node))
			continue;
		each_topdown_child(child, tree, node) if (score(tree, values, child) >
							  score(tree, values, worst)) worst = child;
		if (choice->judged &&
		    score(tree, values, worst) < score(tree, values, choice->worst) + CLEAR_LEAD) {
			choice->lead = 0;
			continue;
		}
		choice->lead = worst == choice->rival ? choice->lead + 1 : 1;
		choice->rival = worst;
		if (choice->judged && choice->lead < FRAMES_TO_TAKE_OVER)
			continue;
		/* What was found below the former choice will be stale if the path returns there.
		 */
		size_t former = topdown_worst_child(choices, node);

		for (size_t i = former; former != NO_NODE && i < tree->nodes.items[former].end; i++)
			choices[i].judged = false;
		*choice = (struct topdown_choice){ .judged = true, .worst = worst };
	}
}

bool topdown_is_on_path(const struct topdown *tree, const struct topdown_choice *choices,
			size_t node)
{
	for (size_t parent; (parent = tree->nodes.items[node].parent) != NO_NODE; node = parent)
		if (topdown_worst_child(choices, parent) != node)
			return false;
	return true;
}

bool topdown_is_over_limit(const struct topdown *tree, const struct value *values, size_t node)
{
	const struct topdown_node *nodes = tree->nodes.items;

	if (nodes[node].useful)
		return false;
	for (; nodes[node].level && !nodes[node].useful; node = nodes[node].parent)
		if (!has_share(values[node]) || values[node].number <= nodes[node].limit)
			return false;
	return true;
}

/* Says "mostly" only of a node that is more than all of its siblings together. */
static void add_cause(const struct topdown *tree, const struct value *values, size_t node,
		      bool first, char *verdict)
{
	const char *label = tree->nodes.items[node].label;
	const char *bound = strstr(label, " bound");
	double all = 0;

	each_topdown_child(sibling, tree, tree->nodes.items[node].parent)
	{
		/* A sibling that cannot be counted could be of any size. */
		if (values[sibling].status > PTOP_UNDEFINED)
			all = HUGE_VAL;
		else if (has_share(values[sibling]))
			all += fmax(values[sibling].number, 0);
	}
	text_append(verdict, TOPDOWN_VERDICT_SIZE, ", %s%s %.*s", first ? "" : "and there ",
		    2 * values[node].number > all ? "mostly" : "partly",
		    (int)(bound ? (size_t)(bound - label) : strlen(label)), label);
}

bool topdown_verdict(const struct topdown *tree, const struct value *values,
		     const struct topdown_choice *choices, size_t root,
		     char verdict[TOPDOWN_VERDICT_SIZE])
{
	size_t node = topdown_worst_child(choices, root);

	if (node == NO_NODE || !has_share(values[node]))
		return false;
	size_t below = topdown_worst_child(choices, node);

	/* Below level 2, Intel's nodes are shares of cycles, so the figure is taken no deeper. */
	if (below != NO_NODE && has_share(values[below]) && !tree->nodes.items[node].useful)
		node = below;
	const struct topdown_node *named = &tree->nodes.items[node];

	snprintf(verdict, TOPDOWN_VERDICT_SIZE, "%s%.0f%% of slots %s%s",
		 status_mark(values[node].status), values[node].number, named->phrase ? "" : "are ",
		 named->phrase ? named->phrase : named->label);
	for (bool first = true;
	     (node = topdown_worst_child(choices, node)) != NO_NODE && has_share(values[node]);
	     first = false)
		add_cause(tree, values, node, first, verdict);
	return true;
}
