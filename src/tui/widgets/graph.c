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

/* Zero gets the lowest bar and an unknown gets none, so that they differ. */
static int level_of(float point, float peak, int steps)
{
	float share = peak > 0 ? fminf(fmaxf(point / peak, 0), 1) : 0;

	return isnan(point) ? 0 : MAX((int)lroundf(share * (float)steps), 1);
}

/* The header's sparklines are drawn at each refresh, so points of one style go out together. */
static void draw_sparkline(struct pen pen, const struct series *series, float peak,
			   const struct plan_metric *metric)
{
	const struct glyphs *glyphs = theme_glyphs();
	char run[4 * TREND_LENGTH] = "", *end = run;
	enum style run_style = STYLE_QUIET;

	for (int age = pen_room(&pen) - 1; age >= 0; age--) {
		float point = series_at(series, (unsigned)age);
		int level = level_of(point, peak, RAMP_STEPS - 2);
		enum style style = level ? style_of_point(metric, (double)point) : STYLE_QUIET;

		if (style != run_style || end + 4 > run + sizeof(run)) {
			pen_put(&pen, run_style, run);
			end = run;
			run_style = style;
		}
		end = stpcpy(end, level ? glyphs->ramp[level - 1] : glyphs->gap);
	}
	pen_put(&pen, run_style, run);
}

void graph_draw(struct area area, const struct series *series, float peak,
		const struct plan_metric *metric)
{
	const struct glyphs *glyphs = theme_glyphs();
	/* Room above the peak keeps a steady series from merging with the line over it. */
	int steps = area.height * RAMP_STEPS - 3;

	if (area.height == 1) {
		draw_sparkline(pen_in(area, 0), series, peak, metric);
		return;
	}
	for (int age = 0; age < area.width; age++) {
		struct area column = { .y = area.y,
				       .x = area.x + area.width - 1 - age,
				       .height = area.height,
				       .width = 1 };
		float point = series_at(series, (unsigned)age);
		struct pen floor = pen_in(column, area.height - 1);
		int level = level_of(point, peak, steps);

		if (!level)
			pen_put(&floor, STYLE_QUIET, glyphs->gap);
		for (int line = area.height - 1; level > 0; line--, level -= RAMP_STEPS) {
			struct pen pen = pen_in(column, line);

			pen_put(&pen, style_of_point(metric, (double)point),
				glyphs->ramp[MIN(level, RAMP_STEPS) - 1]);
		}
	}
}
