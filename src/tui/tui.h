/* The interactive screen. It shows frames and turns keys into requests; it collects nothing. */
#pragma once

#include "tui/context.h"
#include "tui/page_list.h"
#include "tui/request.h"
#include "view/listing.h"

/* What the user is looking at, so that the source can leave the rest unread. */
struct tui_focus {
	const struct view_options *view;
	struct ref sort; /* in the plan of the frame on show */
	uint64_t inspected;
	const struct row *inspected_cpu; /* or NULL */
	bool searching;
	bool paused;
	bool on_counters;
	bool on_alerts;
	const struct sampling_request *sampling;
	const struct topdown_request *topdown; /* NULL unless the tree is on show */
	const struct line *shown;
	size_t shown_count;
};

struct tui;

/* The terminal must be open. */
struct tui *tui_new(const struct tui_context *context, const struct view_options *options);
void tui_free(struct tui *tui);

/* The frame must last until the next one is given. */
void tui_take_frame(struct tui *tui, const struct frame *frame, bool new_plan);

/* Adds a frame to the graphs without showing it. After a jump, the graphs start empty. */
void tui_pass_frame(struct tui *tui, const struct frame *frame, bool new_plan, bool jumped);

/* tui_take_frame does this itself. */
void tui_announce_alerts(struct tui *tui, const struct frame *frame);

/* While the past is shown, live frames go into a second set of graphs, kept for the return. */
void tui_leave_live(struct tui *tui);
void tui_note_live_frame(struct tui *tui, const struct frame *frame, bool new_plan);
void tui_return_to_live(struct tui *tui, const struct frame *frame);

/* Rebuilds the rows, as after the frame has gained descriptions of tasks. */
void tui_relist(struct tui *tui);
void tui_draw(struct tui *tui);
struct request tui_read_input(struct tui *tui);
struct tui_focus tui_focus(const struct tui *tui);

/* The tab that is open, and the options of any tab that has a table. */
enum page_id tui_tab(const struct tui *tui);
void tui_open_tab(struct tui *tui, enum page_id tab);
struct view_options *tui_tab_options(struct tui *tui, enum page_id tab);

/* Returns a descriptor that is readable when the screen should be drawn again, or -1. */
int tui_wait_fd(const struct tui *tui);

/* Setup can be open only while the context has a catalog. */
void tui_show_setup(struct tui *tui, bool shown);

/* Shows a message until the next key. */
void tui_say(struct tui *tui, bool is_error, const char *format, ...) PRINTF_LIKE(3, 4);

/* Shows the end of a text on the whole screen, and takes ownership of it. */
void tui_show_page(struct tui *tui, const char *title, struct page page);

/* Shows the doctor's answer likewise, from its start. */
void tui_show_answer(struct tui *tui, struct page page);
void tui_forget_screens(struct tui_context *context);
