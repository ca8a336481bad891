#include "view/layout.h"

#include <sys/param.h>

#include "util/utf8.h"
#include "view/budget.h"
#include "view/cell.h"

#define NUMBER_WIDTH 6
#define LEAST_COMMAND_WIDTH 10
#define MAX_TITLE_WIDTH 28
#define LEAST_BAR_WIDTH 12
#define MOST_BAR_WIDTH 80
#define WIDTH_FOR_A_BAR 50
#define WIDTH_FOR_A_BAR_AND_A_USER 100

static int id_width(const struct listing *listing)
{
	return listing->id_bits > 999999 ? 7 : listing->id_bits > 99999 ? 6 : 5;
}

static struct slot_layout natural_slot(const struct frame *frame, const struct listing *listing,
				       struct ref column, enum scope scope)
{
	const char *title = plan_title_of(frame->plan, column);
	struct slot_layout slot = { column, .width = display_width(title) };
	int least = column.kind == REF_FIELD ? fields[column.index].width : NUMBER_WIDTH;

	if (column.kind == REF_FIELD && column.index <= FIELD_PPID)
		least = id_width(listing);
	slot.width = MAX(slot.width, least);
	if (column_is_measured(column) && !strchr(title, ':'))
		slot.mode = frame_mode_of(frame, column, scope);
	if (slot.mode != MODE_ALL || column_has_alerts(frame->plan, column))
		slot.suffix = ALERT_MARK_WIDTH;
	return slot;
}

static void place_slots(struct layout *layout)
{
	int x = 0;

	vec_each(slot, &layout->slots) {
		slot->x = x;
		x += slot->width + slot->suffix + 1;
	}
}

/* Cgroups have long names, and the branches of a tree before them. */
static int name_width_beside_a_bar(const struct listing *listing, int width)
{
	return refs_hold(&listing->columns, field_ref(FIELD_CGROUP)) ? width / 5 + 2
								     : MAX(width / 7, 12);
}

/* The bar shares with the command whatever room the figures leave. */
static void widen_bar(struct layout *layout, int spare)
{
	vec_each(slot, &layout->slots)
		spare -= slot->width + slot->suffix + (slot->width > 0);
	vec_each(slot, &layout->slots)
		if (column_is_budget(slot->column) && spare > 0)
			slot->width = MIN(slot->width + spare * 2 / 3, MOST_BAR_WIDTH);
}

void layout_fit(struct layout *layout, const struct frame *frame, const struct listing *listing,
		enum scope scope, int width, size_t skip)
{
	size_t count = listing->columns.len;
	bool ends_in_command =
		count > 1 && column_is_text(listing->columns.items[count - 1]) &&
		fields[listing->columns.items[count - 1].index].width > LEAST_COMMAND_WIDTH;
	bool has_bar = refs_hold(&listing->columns, field_ref(FIELD_BUDGET));
	int name_width = MAX(name_width_beside_a_bar(listing, width), layout->name_width);
	int room = ends_in_command ? width - LEAST_COMMAND_WIDTH : width + 1;

	if (has_bar && width >= WIDTH_FOR_A_BAR)
		room -= LEAST_BAR_WIDTH + 1 + name_width - LEAST_COMMAND_WIDTH;
	else if (ends_in_command)
		room -= MAX(layout->name_width - LEAST_COMMAND_WIDTH, 0);
	layout->slots.len = layout->hidden_after = 0;
	for (size_t i = 0; i < count - ends_in_command; i++) {
		struct slot_layout slot =
			natural_slot(frame, listing, listing->columns.items[i], scope);

		if (column_is_budget(slot.column)) {
			slot.width = LEAST_BAR_WIDTH;
			if (width >= WIDTH_FOR_A_BAR)
				*vec_push(&layout->slots) = slot;
			continue;
		}
		/* A narrow terminal has no room for both the bar and the user. */
		if (has_bar && width < WIDTH_FOR_A_BAR_AND_A_USER &&
		    ref_equal(slot.column, field_ref(FIELD_USER)))
			continue;
		/* There, shares of time give up a cell so that all of them fit. */
		if (has_bar && width < WIDTH_FOR_A_BAR_AND_A_USER &&
		    column_is_measured(slot.column))
			slot.width = MAX(display_width(plan_title_of(frame->plan, slot.column)),
					 NUMBER_WIDTH - 1);
		if (i && skip) {
			skip--;
			continue;
		}
		slot.width = MIN(slot.width, MAX_TITLE_WIDTH);
		room -= slot.width + slot.suffix + 1;
		if (room >= 0 || !i)
			*vec_push(&layout->slots) = slot;
		else
			layout->hidden_after++;
	}
	if (ends_in_command)
		vec_push(&layout->slots)->column = listing->columns.items[count - 1];
	widen_bar(layout, width - name_width);
	place_slots(layout);
	struct slot_layout *last =
		layout->slots.len ? &layout->slots.items[layout->slots.len - 1] : NULL;

	if (last && column_is_text(last->column) && !column_is_budget(last->column))
		last->width = MAX(width - last->x, 0);
}

void layout_whole(struct layout *layout, const struct frame *frame, const struct listing *listing,
		  enum scope scope)
{
	layout->slots.len = layout->hidden_after = 0;
	vec_each(column, &listing->columns) {
		struct slot_layout slot = natural_slot(frame, listing, *column, scope);

		vec_each(line, &listing->lines) {
			struct cell cell = cell_of(frame, line->row, *column, UNLIMITED_WIDTH);
			int width = display_width(cell_text(&cell));

			slot.width = MAX(slot.width, width);
		}
		*vec_push(&layout->slots) = slot;
	}
	place_slots(layout);
}
