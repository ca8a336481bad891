#include "tui/widgets/system_line.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "tui/widgets/load_bar.h"
#include "util/clock.h"
#include "util/text.h"
#include "view/cell.h"

#define TEXT_SIZE 96
#define LEAST_BAR_WIDTH 20
#define UNKNOWN "?"

static void draw_size_bar(struct pen pen, uint64_t used, uint64_t cached, uint64_t total)
{
	struct bar_part parts[] = { { (double)used / (double)total, '|', STYLE_GOOD },
				    { (double)cached / (double)total, '.', STYLE_CAUTION } };
	char used_text[CELL_SIZE], total_text[CELL_SIZE], label[TEXT_SIZE];

	format_bytes(used_text, (double)used * 1024);
	format_bytes(total_text, (double)total * 1024);
	snprintf(label, sizeof(label), "%s/%s", used_text, total_text);
	bar_draw(pen, parts, ARRAY_LEN(parts), label);
}

/* Memory is in use unless the kernel could give it to a program without swapping. */
static void draw_memory(const struct system_state *system, struct pen pen)
{
	pen_put(&pen, STYLE_ACCENT, "Mem");
	if (!system->memory_total)
		pen_put(&pen, STYLE_QUIET, " " UNKNOWN);
	else
		draw_size_bar(pen, excess(system->memory_total, system->memory_available),
			      excess(system->memory_available, system->memory_free),
			      system->memory_total);
}

static void draw_swap(const struct system_state *system, struct pen pen)
{
	pen_put(&pen, STYLE_ACCENT, " Swap");
	if (!system->memory_total || !system->swap_total)
		pen_put(&pen, STYLE_QUIET, system->memory_total ? " none" : " " UNKNOWN);
	else
		draw_size_bar(pen, excess(system->swap_total, system->swap_free), 0,
			      system->swap_total);
}

static void format_load(char text[TEXT_SIZE], const struct system_state *system)
{
	const uint64_t *load = system->load;

	if (system->has_load)
		snprintf(text, TEXT_SIZE,
			 "%" PRIu64 ".%02" PRIu64 " %" PRIu64 ".%02" PRIu64 " %" PRIu64
			 ".%02" PRIu64,
			 load[0] / 100, load[0] % 100, load[1] / 100, load[1] % 100, load[2] / 100,
			 load[2] % 100);
	else
		text_copy(text, TEXT_SIZE, UNKNOWN);
}

static void format_uptime(char text[TEXT_SIZE], uint64_t seconds)
{
	uint64_t minutes = seconds / 60, hours = minutes / 60, days = hours / 24;

	if (!seconds)
		text_copy(text, TEXT_SIZE, UNKNOWN);
	else if (days)
		snprintf(text, TEXT_SIZE, "%" PRIu64 "d %" PRIu64 "h", days, hours % 24);
	else
		snprintf(text, TEXT_SIZE, "%" PRIu64 "h %02" PRIu64 "m", hours, minutes % 60);
}

static int item_width(const char *label, const char *text)
{
	return (int)(strlen(label) + strlen(text));
}

static void put_item(struct pen *pen, const char *label, const char *text)
{
	if (item_width(label, text) > pen_room(pen))
		return;
	pen_put(pen, STYLE_ACCENT, label);
	pen_put(pen, strcmp(text, UNKNOWN) != 0 ? STYLE_STRONG : STYLE_QUIET, text);
}

void system_line_draw(const struct system_state *system, struct pen pen)
{
	static const char load_label[] = "  Load ", uptime_label[] = "  Up ";
	bool has_swap = system->memory_total && system->swap_total;
	char load[TEXT_SIZE], uptime[TEXT_SIZE];

	format_load(load, system);
	format_uptime(uptime, system->uptime_s);
	pen_take(&pen, 1);
	int bars = pen_room(&pen) - item_width(load_label, load) -
		   item_width(uptime_label, uptime) - 1;
	int swap = has_swap ? MAX(bars / 3, LEAST_BAR_WIDTH) : (int)strlen(" Swap none");
	int memory =
		system->memory_total ? MAX(bars - swap, LEAST_BAR_WIDTH) : (int)strlen("Mem ? ");

	draw_memory(system, pen_take(&pen, memory));
	if (pen_room(&pen) >= swap)
		draw_swap(system, pen_take(&pen, swap));
	put_item(&pen, load_label, load);
	put_item(&pen, uptime_label, uptime);
}
