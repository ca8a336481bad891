#include "tui/widgets/profile_heading.h"

#include <math.h>
#include <sys/param.h>

#include "tui/keys.h"
#include "util/clock.h"
#include "view/profile_text.h"

#define MOST_NOTE_LINES 3

void profile_draw_headline(const struct profile *profile, struct pen pen)
{
	char headline[PROFILE_HEADLINE_SIZE];

	if (!profile) {
		pen_put(&pen, STYLE_QUIET, " Sampling...");
		return;
	}
	profile_headline(profile, headline, sizeof(headline));
	pen_printf(&pen, STYLE_PLAIN, " %s, in %.1f s", headline,
		   ns_to_seconds(profile->duration_ns));
	if (!profile->samples)
		return;
	pen_put(&pen, STYLE_PLAIN, ", ");
	if (isnan(profile->whole_stacks)) {
		pen_put(&pen, STYLE_CAUTION, UNCHECKED_STACKS);
		return;
	}
	pen_printf(&pen, profile->whole_stacks < 0.9 ? STYLE_CAUTION : STYLE_PLAIN,
		   "%g%% whole stacks", floor(1000 * profile->whole_stacks) / 10);
}

void profile_draw_notes(const struct page *notes, bool all, struct area *area)
{
	static const char more[] = " m: more ";
	struct page wrapped = page_wrap(notes, area->width - 2, true);
	int most = all ? area->height : MIN(MOST_NOTE_LINES, area->height / 10);
	struct area block = area_take_top(area, MIN((int)wrapped.lines.len, most));

	for (int i = 0; i < block.height; i++) {
		const struct page_line *line = &wrapped.lines.items[i];
		struct pen pen = pen_in(block, i);

		pen_printf(&pen, line->tone == TONE_BAD ? STYLE_DANGER : STYLE_CAUTION, " %s",
			   line->text);
	}
	struct pen pen = pen_in(block, block.height - 1);

	pen_take(&pen, pen_room(&pen) - (int)strlen(more));
	if (block.height < (int)wrapped.lines.len) {
		pen_put(&pen, STYLE_BUTTON, more);
		hotspot_add(&pen, pen.x - (int)strlen(more), 'm', 0);
	}
	page_done(&wrapped);
}
