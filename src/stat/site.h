/* One thread or CPU, with all the plan's groups on it. */
#pragma once

#include "stat/inputs.h"
#include "stat/setup.h"
#include "stat/stopped.h"

#define SITE_LABEL_SIZE 96

/* The line of results that a site is summed into. */
struct row_name {
	uint64_t key; /* rows are printed in its order */
	char label[SITE_LABEL_SIZE];
};

struct site {
	const struct setup *setup;
	struct group_target target;
	struct row_name row;
	struct group **groups; /* NULL once it is retired */
	struct residency *residency;
	struct site_inputs inputs;
	struct stop_check stop_check;
	bool was_stopped; /* by the kernel, for a set-user-id program */
	uint64_t read_at;
	uint64_t missed_ns; /* what a thread or CPU may have run before it was found */
	/* Both hold a row of plan_measures() readings for each of the set's core types. */
	struct reading *latest; /* since site_forget_latest */
	struct reading *total;
	bool has_latest;
};

/* Opens it stopped, or waiting for an exec. */
struct site *site_open(const struct setup *setup, struct group_target target);
void site_free(struct site *site);

/* The errno that keeps the whole site from counting, or 0; and the counter that it struck. */
int site_open_error(const struct site *site, size_t *counter);

/* `load` may be NULL unless the site is a CPU whose times are needed. */
void site_start(struct site *site, const struct load *load);
void site_read(struct site *site, const struct load *load);
void site_forget_latest(struct site *site);

/* Marks the totals if the command and its descendants used far more CPU time than was counted. */
void site_check_command(struct site *site, uint64_t cpu_ns);

/* Takes the last counts of a thread that has ended, and gives back its descriptors. */
void site_retire(struct site *site);
