/* The functions of a profile, with their own shares and those that include their callees. */
#pragma once

#include "tui/widgets/pane_rows.h"

struct function_list {
	VEC(const struct function *) rows;
	bool by_total;
	size_t cursor;
	struct scroller scroller;
};

void function_list_sort(struct function_list *list, const struct profile *profile);
void function_list_select(struct function_list *list, const struct function *function);
void function_list_draw(struct function_list *list, const struct profile_look *look,
			struct area area);
