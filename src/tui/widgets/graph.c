#include "tui/widgets/graph.h"

#include <math.h>
#include <sys/param.h>

#define HEADROOM 1.25F

static enum style style_of_point(const struct plan_metric *metric, double point)
{
	if (metric && threshold_passed(metric->bad, point))
		return STYLE_DANGER;
	return metric && threshold_passed(metric->warn, point) ? STYLE_CAUTION : STYLE_ACCENT;
}

float graph_ceiling(const struct series *series, int width, const struct plan_metric *metric)
{
	float ceiling = series_peak(series, (unsigned)width);

	if (metric && metric->warn.comparison)
		ceiling = fmaxf(ceiling, (float)metric->warn.limit);
	if (metric && metric->bad.comparison)
		ceiling = fmaxf(ceiling, (float)metric->bad.limit);
	return ceiling * HEADROOM;
}

void graph_draw(struct area area, const struct series *series, float peak,
		const struct plan_metric *metric)
{
	const struct glyphs *glyphs = theme_glyphs();
	/* Room above the peak keeps a steady series from merging with the line over it. */
	int steps = area.height * RAMP_STEPS - (area.height == 1 ? 2 : 3);

	for (int age = 0; age < area.width; age++) {
		struct area column = { .y = area.y,
				       .x = area.x + area.width - 1 - age,
				       .height = area.height,
				       .width = 1 };
		float point = series_at(series, (unsigned)age);
		struct pen floor = pen_in(column, area.height - 1);

		/* Zero gets the lowest bar and an unknown gets none, so that they differ. */
		if (isnan(point)) {
			pen_repeat(&floor, STYLE_QUIET, glyphs->gap, 1);
			continue;
		}
		float share = peak > 0 ? fminf(fmaxf(point / peak, 0), 1) : 0;
		int level = MAX((int)lroundf(share * (float)steps), 1);

		for (int line = area.height - 1; level > 0; line--, level -= RAMP_STEPS) {
			struct pen pen = pen_in(column, line);

			pen_repeat(&pen, style_of_point(metric, (double)point),
				   glyphs->ramp[MIN(level, RAMP_STEPS) - 1], 1);
		}
	}
}
