#include "tui/widgets/budget_bar.h"

#include "util/utf8.h"

#define FULL_LEGEND_WIDTH 152

static const enum style styles[BUDGET_PARTS] = {
	[PART_RUNNING] = STYLE_GOOD,     [PART_KERNEL] = STYLE_GOOD,
	[PART_CPU_WAIT] = STYLE_CAUTION, [PART_THROTTLED] = STYLE_DANGER,
	[PART_STORAGE] = STYLE_ACCENT,   [PART_LOCK] = STYLE_LOCK,
	[PART_FUTEX] = STYLE_QUIET,      [PART_SLEEP] = STYLE_QUIET,
	[PART_UNKNOWN] = STYLE_QUIET,
};

static void draw_cells(struct pen *pen, int part, int cells)
{
	const char *glyph = utf8_locale() ? budget_legend[part].unicode : budget_legend[part].ascii;

	pen_repeat(pen, styles[part], glyph, cells);
}

void budget_draw_bar(struct pen pen, const struct budget *budget)
{
	int counts[BUDGET_PARTS];

	budget_divide(budget, pen_room(&pen), counts);
	for (int part = 0; part < BUDGET_PARTS; part++)
		if (counts[part])
			draw_cells(&pen, part, counts[part]);
	pen_pad(&pen, STYLE_PLAIN, pen_room(&pen));
}

void budget_draw_history(struct area area, const struct budget_series *series)
{
	for (int age = 0; age < area.width; age++) {
		struct area column = { area.y, area.x + area.width - 1 - age, area.height, 1 };
		struct budget budget = budget_series_at(series, (unsigned)age);
		int counts[BUDGET_PARTS], line = area.height;

		budget_divide(&budget, area.height, counts);
		for (int part = 0; part < BUDGET_PARTS; part++) {
			for (int i = 0; i < counts[part]; i++) {
				struct pen pen = pen_in(column, --line);

				draw_cells(&pen, part, 1);
			}
		}
	}
}

void budget_draw_legend(struct pen pen)
{
	bool full = pen_room(&pen) >= FULL_LEGEND_WIDTH;

	for (int part = 0; part < BUDGET_PARTS; part++) {
		pen_take(&pen, 1 + (full && part));
		draw_cells(&pen, part, 1);
		pen_pad(&pen, STYLE_QUIET, 1);
		pen_put(&pen, STYLE_QUIET,
			full ? budget_legend[part].full : budget_legend[part].brief);
	}
}
