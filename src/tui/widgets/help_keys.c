#include "tui/widgets/help_keys.h"

/* An entry with no meaning is the heading of those that follow it. */
struct key_help {
	const char *keys, *meaning;
};

static const struct key_help keys[] = {
	{ "Keys" },
	{ "Enter  Esc", "Go deeper, to processes, threads and functions; go back" },
	{ "Tab", "Next view: Tasks, CPUs, Cgroups, Sockets, Counters" },
	{ "0-9  [ ]", "Choose a screen; the previous and the next one" },
	{ "F2 S C", "Setup: add, remove and order columns, and make screens" },
	{ "F3 /  n", "Search for a name, a command line or a pid; find the next" },
	{ "F4 \\", "Filter by the same; a|b keeps the rows that match either" },
	{ "F5 t  + -  *", "Tree; open or close a branch; all branches" },
	{ "F6 < >  I", "Choose the sort column; invert the order" },
	{ "P M N", "Sort by CPU, memory or pid" },
	{ "T", "Totals over the whole run: by name, by subtree, off" },
	{ "x  W  X", "The row's functions; where it waits; the machine's functions" },
	{ "D", "The row's top-down tree, which says why its IPC is low" },
	{ "Z  d", "Pause; change the interval" },
	{ "F1 h ?", "This help. The columns are explained below the keys" },
	{ "F10 q", "Quit. A command that ptop started is sent SIGTERM" },

	{ "Acting on the tagged rows, or else on the selected one" },
	{ "Space  c  U", "Tag a row; tag a process and its descendants; untag all" },
	{ "F9 k", "Send a signal" },
	{ "F7  F8", "Raise the priority (needs root); lower it, by one nice step" },
	{ "a", "Choose the CPUs on which it may run (its affinity)" },

	{ "What is shown" },
	{ "u", "Show one user's tasks" },
	{ "H  K  i", "Show threads; hide kernel threads; hide idle tasks" },
	{ "p  w", "Full command lines; the selected row's on a page of its own" },
	{ "Arrows  ^ $", "Move, or bring hidden columns into sight; to either end" },
	{ "F  #", "Follow the selected row; hide the meters" },
	{ "A", "The alerts that fired, and the profiles that they took" },
	{ "B", "Show changes from the last ten frames; again to end" },
	{ "V", "Save the screen as a new text file in the current folder" },
	{ "E", "Save rewind's history there, as a recording for ptop replay" },
	{ "y", "What counts on this machine, why the rest does not, and the fix" },
	{ "R r", "Reload the configuration" },
	{ "o", "Show the output of the command that ptop started" },
	{ "Mouse",
	  "Click a tab, a title, a meter, the timeline or a row; click again to go deeper" },

	{ "In the top-down tree" },
	{ "+ -  Arrows", "Open or close a node. Only the open nodes' parts are counted" },
	{ "F  Enter", "Follow only the worst node again; sample the node's event" },

	{ "In the past: rewind and replay" },
	{ "b  f", "One frame back or forward. Once there, F7 and F8 do the same" },
	{ "{ }", "30 frames back or forward" },
	{ "g", "Go to a time: 14:05:30, -5m, +30s, start or end" },
	{ "j  J", "The next or the previous peak of the sort column" },
	{ "!  G", "The next alert; the next time that a name ran" },
	{ "+ -", "Zoom the graph in or out, as the wheel does over it" },
	{ "( )", "Start the totals (T) at this frame; at the first frame" },
	{ "Graph", "Each cell is its highest frame. ? is unknown, and a blank has no frames" },
	{ "Space Z  s S", "Play or pause; faster; slower" },
	{ "l", "Return to live, or go to a recording's last frame" },

	{ "Where htop differs" },
	{ "Digits", "They choose screens. To find a pid, type / and then the pid" },
	{ "[ ]  { }", "They choose screens and frames. F7 and F8 renice" },
	{ "T", "It shows totals, which are sorted by their CPU time" },
	{ "i  x", "ptop has no I/O priorities or file locks: use ionice and lslocks" },
	{ "e  l  s", "ptop reads no environment, lists no open files and traces no calls" },
};

static const struct key_help functions_keys[] = {
	{ "Keys of the Functions pane" },
	{ "Enter  Esc", "The function's source, and then its instructions; go back" },
	{ "l  f  t",
	  "Move in the list, in the flame graph, or in the tree of callers and callees" },
	{ "Arrows", "Move. In the tree, right and left open and close a branch" },
	{ "z +  -", "Zoom to the frame; zoom out. In the tree, z goes to that function" },
	{ "F3 /  n", "Search; the next match. In the source, n goes to the next hottest line" },
	{ "T",
	  "Sort by SELF, which is a function's own code, or by TOTAL, which adds its callees" },
	{ "Tab  w", "Sample another event; sample where threads wait" },
	{ "c", "Sample the process's descendants too" },
	{ "K  i", "Fold or unfold kernel frames; colour frames by IPC or by kind" },
	{ "Z Space", "Freeze" },
	{ "s", "Save the flame graph as a new SVG file in the current folder" },
	{ "m", "Show all of the notes" },
	{ "Mouse", "Click a frame to select it, again to zoom, and again for its source" },
	{ "[k] [k+] [i]", "A kernel frame; folded kernel frames; an inlined function" },
	{ "[cut]", "The stacks below it lack their outer callers" },
};

static void add_list(struct page *page, const struct key_help *list, size_t count)
{
	for (const struct key_help *entry = list; entry < list + count; entry++)
		if (entry->meaning)
			page_add_labelled(page, TONE_PLAIN, HELP_INDENT, entry->keys, "%s",
					  entry->meaning);
		else
			page_add_heading(page, entry->keys);
}

void help_add_keys(struct page *page, bool for_functions)
{
	if (for_functions)
		add_list(page, functions_keys, ARRAY_LEN(functions_keys));
	add_list(page, keys, ARRAY_LEN(keys));
}
