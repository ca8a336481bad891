/*
 * Each frame is an svg element of its own, which clips its name, and whose width is a percentage.
 * So the graph fits any window, and is whole even where scripts do not run.
 */
#include <inttypes.h>
#include <sys/param.h>

#include "output/escape.h"
#include "output/profile.h"
#include "util/clock.h"
#include "view/call_tree.h"
#include "view/profile_text.h"

#define ROW_HEIGHT 17
#define LINE_HEIGHT 18
#define HEADING_LINES 4 /* the title, the headline, the keys, and the frame under the pointer */
#define NARROWEST_SHARE 1e-4

extern const unsigned char flame_graph_script[];
extern const size_t flame_graph_script_size;

static const char style[] = "<style>\n"
			    "text { font: 12px sans-serif; fill: #000; white-space: pre }\n"
			    "#title { font-size: 16px; font-weight: bold }\n"
			    "#keys { fill: #555 }\n"
			    ".frame { cursor: pointer }\n"
			    ".frame rect { stroke: #fff; stroke-width: 0.6 }\n"
			    ".frame:hover rect { stroke: #000; stroke-width: 2 }\n"
			    ".match rect { fill: #e06cf0 }\n"
			    ".caller { opacity: 0.55 }\n"
			    ".hidden { display: none }\n"
			    "</style>\n";

struct graph {
	FILE *out;
	const struct profile *profile;
	struct call_tree tree;
	int top;
};

static bool is_drawn(const struct graph *graph, const struct call_node *node)
{
	return node->total.events &&
	       (double)node->total.events >= NARROWEST_SHARE * (double)graph->profile->events;
}

static int deepest(struct graph *graph, struct call_node *node)
{
	size_t count;
	struct call_node *children = call_children(&graph->tree, node, &count);
	int depth = node->depth;

	for (size_t i = 0; i < count; i++) {
		int below = is_drawn(graph, &children[i]) ? deepest(graph, &children[i]) : 0;

		depth = MAX(depth, below);
	}
	return depth;
}

/* The hue tells the kind of frame. The rest comes from the name, to tell neighbours apart. */
static void put_colour(const struct graph *graph, const struct call_node *node)
{
	const struct function *function = node->function;
	unsigned hash = 0;

	for (const char *at = node->name; *at; at++)
		hash = (hash ^ (unsigned char)*at) * 16777619U;
	hash >>= 8;
	if (!function)
		fputs("#d0d0d0", graph->out);
	else
		fprintf(graph->out, "hsl(%u,%u%%,%u%%)",
			(function->kernel          ? 90
			 : graph->profile->off_cpu ? 190
						   : 12) +
				hash % 36,
			function->kernel ? 45U : 85U,
			(function->inlined ? 80 : 62) + hash / 36 % 10);
}

static void put_details(const struct graph *graph, const struct call_node *node)
{
	char share[PROFILE_CELL_SIZE];
	double ipc;

	profile_share(graph->profile, &node->total, share);
	escape_xml(graph->out, node->name);
	fputs(node->function && node->function->inlined ? " (inlined): " : ": ", graph->out);
	escape_xml(graph->out, share);
	if (graph->profile->off_cpu)
		fprintf(graph->out, ", %.3f s", ns_to_seconds(node->total.events));
	fprintf(graph->out, ", %" PRIu64 " %s%s", node->total.samples,
		graph->profile->off_cpu ? "wait" : "sample", node->total.samples == 1 ? "" : "s");
	if (weight_ipc(&node->total, &ipc))
		fprintf(graph->out, ", IPC ~%.2f", ipc);
	if (node->function) {
		fputs(", in ", graph->out);
		escape_xml(graph->out, basename(node->function->object));
	}
}

static void put_frames(struct graph *graph, struct call_node *node, uint64_t start)
{
	double scale = 100 / (double)graph->profile->events;
	size_t count;

	if (!is_drawn(graph, node))
		return;
	fprintf(graph->out,
		"<svg class=\"frame\" x=\"%.4f%%\" y=\"%d\" width=\"%.4f%%\" height=\"%d\" "
		"data-depth=\"%d\" data-start=\"%" PRIu64 "\" data-end=\"%" PRIu64 "\"><title>",
		scale * (double)start, graph->top + ROW_HEIGHT * node->depth,
		scale * (double)node->total.events, ROW_HEIGHT, node->depth, start,
		start + node->total.events);
	put_details(graph, node);
	fputs("</title><rect width=\"100%\" height=\"100%\" fill=\"", graph->out);
	put_colour(graph, node);
	fputs("\"/><text x=\"4\" y=\"13\">", graph->out);
	escape_xml(graph->out, node->name);
	fputs("</text></svg>\n", graph->out);
	struct call_node *children = call_children(&graph->tree, node, &count);

	for (size_t i = 0; i < count; start += children[i++].total.events)
		put_frames(graph, &children[i], start);
}

static void put_line(FILE *out, int line, const char *id, const char *text)
{
	fprintf(out, "<text%s%s%s x=\"1%%\" y=\"%d\">", id ? " id=\"" : "", id ? id : "",
		id ? "\"" : "", LINE_HEIGHT * (line + 1) + 4);
	escape_xml(out, text);
	fputs("</text>\n", out);
}

static void put_heading(FILE *out, const struct profile *profile, const char *title)
{
	char headline[PROFILE_HEADLINE_SIZE];
	int line = 0;

	put_line(out, line++, "title", title);
	profile_long_headline(profile, true, headline, sizeof(headline));
	put_line(out, line++, "headline", headline);
	vec_each(note, &profile->notes) {
		char *text = xasprintf("Note: %s", *note);

		put_line(out, line++, NULL, text);
		free(text);
	}
	fputs("<g id=\"controls\" display=\"none\">\n", out);
	put_line(out, line++, "keys",
		 "A function stands under its caller. Click to zoom, press / to search, and press "
		 "Esc to go back.");
	fputs("<text id=\"matched\" x=\"79%\" y=\"22\" text-anchor=\"end\"/>\n"
	      "<foreignObject x=\"80%\" y=\"6\" width=\"19%\" height=\"26\">"
	      "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" placeholder=\"Search\" "
	      "style=\"box-sizing: border-box; width: 100%\"/></foreignObject>\n</g>\n",
	      out);
	put_line(out, line, "details", profile->events ? "" : profile_why_empty(profile));
}

void profile_print_svg(FILE *out, const struct profile *profile, const char *title)
{
	struct graph graph = { out, profile,
			       .top = LINE_HEIGHT * (HEADING_LINES + (int)profile->notes.len + 1) };

	call_tree_of_all(&graph.tree, profile, false);
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%d\">\n<title>",
		graph.top + ROW_HEIGHT * (deepest(&graph, graph.tree.root) + 2));
	escape_xml(out, title);
	fprintf(out, "</title>\n%s<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n", style);
	put_heading(out, profile, title);
	fputs("<svg x=\"1%\" width=\"98%\">\n", out);
	put_frames(&graph, graph.tree.root, 0);
	fprintf(out, "</svg>\n<script><![CDATA[\n%.*s]]></script>\n</svg>\n",
		(int)flame_graph_script_size, (const char *)flame_graph_script);
	call_tree_done(&graph.tree);
}
