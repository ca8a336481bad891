/*
 * Metrics that no ini file defines: those of the vendor's tables, or in a replay the recording's.
 * Each gets its definition when it is first named, so they cost nothing until they are used.
 */
#pragma once

#include "config/config.h"

/* One that uses others has their formulas written out, so that its events are counted together. */
struct imported_metric {
	bool expanding;
	char *expanded; /* before scaling; NULL until it is needed, or if there is a problem */
	char *problem;
	struct metric_def def; /* whose section is NULL until it is needed */
};

struct imported_metrics {
	struct imported_metric *items; /* in their source's order; NULL until one is needed */
	size_t count;
	int depth; /* of the expansions that are under way */
	struct document document;
};

/* Gives the formula of the source's metric at `index` with others written out, or NULL. */
typedef char *imported_expander(const struct config *config, size_t index, struct error *error);

/* `count` is that of the source's metrics. */
struct imported_metric *imported_at(const struct config *config, size_t index, size_t count);

/* Expands a metric once and for all, and refuses one that leads back to itself. */
const char *imported_expand(const struct config *config, struct imported_metric *metric,
			    imported_expander *expand, struct error *error);

/* These make the definition. If the text is NULL, the error is kept as the metric's problem. */
void imported_define(const struct config *config, struct imported_metric *metric, const char *name,
		     const char *text, struct error *error);
void imported_describe(struct imported_metric *metric, enum key key, const char *text);

/* Takes over the text, which may be NULL. */
void imported_set_gate(struct imported_metric *metric, char *text, struct threshold limit);

void imported_free(struct imported_metrics *metrics);

/* The recording's metric of that name, or NULL. */
const struct metric_def *recorded_metric(const struct config *config, const char *name);

/* The formula with which the recording's metric of that name was made, or NULL. */
const char *recorded_formula(const struct config *config, const char *name);
