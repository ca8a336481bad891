#include "tui/widgets/load_bar.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "util/clock.h"
#include "view/cell.h"

#define MOST_MARKS 255
#define PERCENT_WIDTH 5

const struct load_legend load_legend[LOAD_PARTS] = {
	[LOAD_USER] = { "user", '|', STYLE_GOOD },
	[LOAD_SYSTEM] = { "system", '#', STYLE_DANGER },
	[LOAD_STEAL] = { "steal", 'x', STYLE_ACCENT },
};

static struct value percent_of(const struct figures *figures, enum input input, double capacity_ns)
{
	struct value value = value_of_count(&figures->measures[input].count, 100 / capacity_ns);

	value.number = fmin(value.number, 100);
	return value;
}

struct load_split load_split_of(const struct frame *frame, const struct figures *figures,
				size_t cpus)
{
	double capacity_ns = fmax((double)cpus * (double)frame->summary.interval_ns, 1);

	return (struct load_split){
		.busy = percent_of(figures, INPUT_CPU_TIME, capacity_ns),
		.parts = { [LOAD_USER] = percent_of(figures, INPUT_USER_TIME, capacity_ns),
			   [LOAD_SYSTEM] = percent_of(figures, INPUT_SYSTEM_TIME, capacity_ns),
			   [LOAD_STEAL] = percent_of(figures, INPUT_STEAL_TIME, capacity_ns) },
	};
}

void bar_draw(struct pen pen, const struct bar_part *parts, size_t count, const char *label)
{
	int label_width = (int)strlen(label), drawn = 0;
	char marks[MOST_MARKS + 1];
	double sum = 0;

	pen_put(&pen, STYLE_STRONG, "[");
	struct pen inside = pen_take(&pen, pen_room(&pen) - 1);
	struct pen bar = pen_take(&inside, pen_room(&inside) - label_width);
	int width = MIN(pen_room(&bar), MOST_MARKS);

	/* The ends of the parts are rounded, and not their lengths, so that the whole is right. */
	for (size_t i = 0; i < count; i++) {
		sum = fmin(sum + parts[i].share, 1);
		int cells = (int)lround(sum * width) - drawn;

		if (cells <= 0)
			continue;
		memset(marks, parts[i].mark, (size_t)cells);
		marks[cells] = '\0';
		pen_put(&bar, parts[i].style, marks);
		drawn += cells;
	}
	pen_put_right(&inside, STYLE_PLAIN, label, label_width);
	pen_put(&pen, STYLE_STRONG, "]");
}

void load_draw_bar(struct pen pen, const struct load_split *split)
{
	struct bar_part parts[LOAD_PARTS];
	char label[CELL_SIZE];

	for (int i = 0; i < LOAD_PARTS; i++)
		parts[i] = (struct bar_part){ value_known(split->parts[i])
						      ? split->parts[i].number / 100
						      : 0,
					      load_legend[i].mark, load_legend[i].style };
	if (value_known(split->busy))
		snprintf(label, sizeof(label), "%s%3d%%", status_mark(split->busy.status),
			 (int)lround(split->busy.number));
	else
		snprintf(label, sizeof(label), "%s", status_mark(split->busy.status));
	bar_draw(pen, parts, LOAD_PARTS, label);
}

void load_draw_legend(struct pen pen, const struct load_split *split)
{
	for (int i = 0; i < LOAD_PARTS; i++) {
		struct cell cell = cell_of_value(split->parts[i], 1, PERCENT_WIDTH);

		pen_put(&pen, load_legend[i].style,
			(char[]){ ' ', load_legend[i].mark, ' ', '\0' });
		pen_put(&pen, STYLE_PLAIN, load_legend[i].name);
		pen_put_right(&pen, STYLE_STRONG, cell.number, PERCENT_WIDTH + 1);
		pen_take(&pen, 1);
	}
}
