/* Lines of results in the three forms of perf 6.1's `perf stat`. */
#pragma once

#include <stdio.h>

#include "collect/inherit/request.h"
#include "counter/count.h"
#include "util/vec.h"

enum perf_form {
	FORM_TABLE,
	FORM_CSV,
	FORM_JSON,
};

/* How the table shows a figure; CSV takes its decimals from this too. */
enum figure_style {
	STYLE_RATE,         /* 1.234 */
	STYLE_RATIO,        /* 1.23 */
	STYLE_PERCENT,      /* 1.23% */
	STYLE_FINE_PERCENT, /* 1.234 % */
	STYLE_WHOLE,        /* 1 */
	STYLE_METRIC,       /* with its own decimals */
};

struct perf_figure {
	bool known;
	double number;
	enum figure_style style;
	int decimals;
	const char *unit;
	/* These are for a line that has only figures. */
	double uncounted; /* the share of the time that it does not cover */
	char title[160];
};

typedef VEC(struct perf_figure) perf_figures;

struct perf_line {
	const char *label; /* of the CPU, core, die, socket, node, thread or root port */
	unsigned cpus;
	const char *event, *unit;
	const char *cgroup; /* NULL unless cgroups are counted */
	struct count count;
	long double amount; /* the mean count, in units */
	bool fractional;    /* a unit is more than one count */
	double spread_percent;
	perf_figures figures;
};

struct perf_layout {
	FILE *out;
	enum perf_form form;
	const char *separator;
	bool group_digits;
	enum stat_split split;
	bool of_ports; /* the rows are PCIe root ports, whatever the split */
	bool has_spread;
	int unit_width;
	const char *stamp; /* the interval's time, "summary", or NULL */
};

bool perf_line_has_number(const struct perf_line *line);
void perf_print_line(const struct perf_layout *layout, const struct perf_line *line);

/* For --metric-only: one line with all of a row's figures, and the line of their titles. */
void perf_print_figures(const struct perf_layout *layout, const struct perf_line *line);
void perf_print_titles(const struct perf_layout *layout, const struct perf_line *line);

/* The parts that only the table has. */
void perf_table_heading(const struct perf_layout *layout);
void perf_table_title(const struct perf_layout *layout, const char *target, uint64_t runs);

struct perf_footer {
	uint64_t runs;
	double elapsed, elapsed_error; /* in seconds */
	bool has_usage;
	double user, system;
	const uint64_t *run_times; /* NULL, or the nanoseconds of each run, to be listed */
	bool follows_title;        /* no event was counted */
};

void perf_table_footer(const struct perf_layout *layout, const struct perf_footer *footer);
