/* The recent history of the header's figures, and of each process and CPU that ran. The
 * threads of the process that is inspected have a history of their budgets. */
#pragma once

#include "view/budget.h"
#include "view/recent.h"

#define TREND_LENGTH 120
#define MAX_TREND_COLUMNS 6

/* A ring of the latest points, to be read with series_at. An unknown point is NaN. */
struct series {
	float points[TREND_LENGTH];
	unsigned count; /* all the points ever added */
};

/* A ring of budgets, each part in 255ths of the greatest. */
struct budget_series {
	struct {
		float greatest;
		uint8_t parts[BUDGET_PARTS];
	} points[TREND_LENGTH];
	unsigned count;
};

struct row_trend;

struct trends {
	struct series load;
	struct series headlines[HEADLINE_COUNT];
	refs columns[SCOPE_COUNT]; /* those that have a series */
	bool has_budgets;
	struct row_trend *rows;
	uint64_t sleepers_until; /* the last frame with a history of inspected sleepers */
	struct recent recent;
};

void trends_add(struct trends *trends, const struct frame *frame, bool new_plan, row_key inspected);
void trends_done(struct trends *trends); /* They are then empty, and can be used again. */

/* Returns one series for each of the scope's `columns`, or NULL. */
const struct series *trends_of(const struct trends *trends, row_key key);

/* NULL if the row has no history of budgets. */
const struct budget_series *trends_budgets_of(const struct trends *trends, row_key key);

/* The budget is empty if it is too old, or if the series is NULL. */
struct budget budget_series_at(const struct budget_series *series, unsigned age);

/* Returns the point that is `age` frames old, or NaN if it is unknown or too old. */
float series_at(const struct series *series, unsigned age);
float series_peak(const struct series *series, unsigned points);
