/* Draws how CPUs spent their time: in user mode, in the kernel, or stolen by the hypervisor. */
#pragma once

#include "model/frame.h"
#include "tui/pen.h"

enum load_part {
	LOAD_USER,
	LOAD_SYSTEM,
	LOAD_STEAL,
	LOAD_PARTS
};

/* Each is a percentage of the CPUs' time. Stolen time is no part of `busy`. */
struct load_split {
	struct value busy;
	struct value parts[LOAD_PARTS];
};

struct bar_part {
	double share; /* of the whole bar */
	char mark;
	enum style style;
};

extern const struct load_legend {
	const char *name;
	char mark;
	enum style style;
} load_legend[LOAD_PARTS];

/* `figures` holds the sums of that many CPUs. */
struct load_split load_split_of(const struct frame *frame, const struct figures *figures,
				size_t cpus);

/* Fills the pen with "[|||##   label]". */
void bar_draw(struct pen pen, const struct bar_part *parts, size_t count, const char *label);
void load_draw_bar(struct pen pen, const struct load_split *split);

/* Names the bar's marks, each with its percentage. */
#define LOAD_LEGEND_WIDTH 45
void load_draw_legend(struct pen pen, const struct load_split *split);
