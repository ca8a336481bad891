/* Draws budgets of time. Each part has a character of its own, so that none needs colour. */
#pragma once

#include "tui/pen.h"
#include "view/trends.h"

/* These fill the pen's or the area's room. In a history, the newest frame is on the right. */
void budget_draw_bar(struct pen pen, const struct budget *budget);
void budget_draw_history(struct area area, const struct budget_series *series);
void budget_draw_legend(struct pen pen);
