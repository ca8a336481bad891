/* Names what a row waits for, as clauses of its verdict. */
#pragma once

#include "view/datum.h"

/* Returns the one wait, or the steal time, that a metric is a share of; else INPUT_COUNT. */
enum input cause_measured_by(const struct plan_metric *metric, enum scope scope);

/* These append nothing if they have nothing to say. */

/* Explains a highlighted metric. It leaves throttling to cause_append_quota. */
void cause_append_wait(char *text, size_t size, const struct frame *frame, const struct row *row,
		       const struct plan_metric *metric);

/* Names the cgroup whose quota holds the row back, and its limit. */
void cause_append_quota(char *text, size_t size, const struct frame *frame, const struct row *row);
void cause_append_steal(char *text, size_t size, const struct row *row);

/* Says where most of the time went, for a row in which nothing stands out. */
void cause_append_usual(char *text, size_t size, const struct frame *frame, const struct row *row);

/* Starts a clause, with a semicolon unless it is the first. */
void clause_start(char *text, size_t size);
