/* The interactive screen. It shows frames and turns keys into requests; it collects nothing. */
#pragma once

#include "util/page.h"
#include "view/listing.h"

/* What the screen shows besides the frame. The caller owns it and keeps it current. */
struct tui_context {
	VEC(char *) screens;
	size_t screen;
	double delay;
	char watching[96];
	char machine[64];
	char notice[256];
	struct page counters; /* the Counters view */
};

enum request_kind {
	REQUEST_NONE, /* no more input for now */
	REQUEST_QUIT,
	REQUEST_RELOAD,
	REQUEST_SCREEN,
	REQUEST_DELAY,
	REQUEST_SIGNAL,
	REQUEST_OUTPUT,
	REQUEST_REDRAW,
};

struct request {
	enum request_kind kind;
	size_t screen;
	const char *delay;
	struct {
		pid_t pid;
		uint64_t start_ns;
		int number;
	} signal;
};

/* What the screen needs its source to have read. */
struct tui_focus {
	const struct view_options *view;
	uint64_t inspected;
	bool searching;
	bool paused;
	bool on_counters;
	const struct line *shown;
	size_t shown_count;
};

struct tui;

/* The terminal must be open. */
struct tui *tui_new(const struct tui_context *context, const struct view_options *options);
void tui_free(struct tui *tui);

/* The frame must last until the next one is given. */
void tui_take_frame(struct tui *tui, const struct frame *frame, bool new_plan);

/* Rebuilds the rows, as after the frame has gained descriptions of tasks. */
void tui_relist(struct tui *tui);
void tui_draw(struct tui *tui);
struct request tui_read_input(struct tui *tui);
struct tui_focus tui_focus(const struct tui *tui);

/* Shown until the next key. */
void tui_say(struct tui *tui, bool is_error, const char *format, ...) PRINTF_LIKE(3, 4);

/* Takes over the page, and shows its end. */
void tui_show_page(struct tui *tui, const char *title, struct page page);
