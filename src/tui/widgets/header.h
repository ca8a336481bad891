/* The lines above a page. Each function takes the lines that it uses from the top of `area`. */
#pragma once

#include "tui/context.h"
#include "tui/pen.h"

void header_draw_title(const struct shared_state *shared, struct area *area);
void header_draw_figures(const struct shared_state *shared, struct area *area);
void header_draw_notice(const char *notice, struct area *area);

/* The engine, and what ptop itself costs. */
void header_draw_cost(const struct frame *frame, struct area *area);

/* These two draw the parts of the line of tabs. A click on a tab gives its `id`. */
void header_draw_tab(const char *name, size_t id, bool is_current, struct pen *pen);
void header_draw_screens(const struct tui_context *context, struct pen *pen);

/* Returns the digit that chooses a screen, or 0 if there is none. */
int header_screen_key(const struct tui_context *context, size_t screen);
