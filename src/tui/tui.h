/* The interactive screen. It shows frames and turns keys into requests; it collects nothing. */
#pragma once

#include "tui/functions.h"
#include "util/page.h"
#include "view/listing.h"

enum showing {
	SHOWING_LIVE,
	SHOWING_HISTORY,
	SHOWING_RECORDING,
};

/* Where the frame on show lies among those that can be gone to. */
struct timeline {
	enum showing showing;
	bool playing;
	bool following; /* a recording that is still being made, at its newest frame */
	double speed;
	uint64_t first_ns, now_ns, last_ns;
	bool memory_unread;
};

enum travel {
	TRAVEL_STEP,  /* by `amount` frames */
	TRAVEL_SHARE, /* to that share of the timeline */
	TRAVEL_TIME,  /* to `time`, as typed */
	TRAVEL_END,
	TRAVEL_PLAY,  /* or pause */
	TRAVEL_SPEED, /* times `amount` */
};

/* What the screen shows besides the frame. The caller owns it and keeps it current. */
struct tui_context {
	VEC(char *) screens;
	size_t screen;
	double delay;
	char watching[96];
	char machine[64];
	char notice[256];
	struct page counters; /* the Counters view */
	struct timeline timeline;
	struct sampling_result sampling; /* the Functions pane */
};

enum request_kind {
	REQUEST_NONE, /* no more input for now */
	REQUEST_QUIT,
	REQUEST_RELOAD,
	REQUEST_SCREEN,
	REQUEST_DELAY,
	REQUEST_SIGNAL,
	REQUEST_OUTPUT,
	REQUEST_TRAVEL,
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
	struct {
		enum travel how;
		double amount;
		const char *time;
	} travel;
};

/* What the screen needs its source to have read. */
struct tui_focus {
	const struct view_options *view;
	uint64_t inspected;
	bool searching;
	bool paused;
	bool on_counters;
	const struct sampling_request *sampling;
	const struct line *shown;
	size_t shown_count;
};

struct tui;

/* The terminal must be open. */
struct tui *tui_new(const struct tui_context *context, const struct view_options *options);
void tui_free(struct tui *tui);

/* The frame must last until the next one is given. */
void tui_take_frame(struct tui *tui, const struct frame *frame, bool new_plan);

/* For the frames on the way to one that is to be shown. A jump starts the graphs afresh. */
void tui_pass_frame(struct tui *tui, const struct frame *frame, bool new_plan, bool jumped);

/* While the past is shown, live frames only go into the graphs that wait for the return. */
void tui_leave_live(struct tui *tui);
void tui_note_live_frame(struct tui *tui, const struct frame *frame, bool new_plan);
void tui_return_to_live(struct tui *tui, const struct frame *frame);

/* Rebuilds the rows, as after the frame has gained descriptions of tasks. */
void tui_relist(struct tui *tui);
void tui_draw(struct tui *tui);
struct request tui_read_input(struct tui *tui);
struct tui_focus tui_focus(const struct tui *tui);

/* Shown until the next key. */
void tui_say(struct tui *tui, bool is_error, const char *format, ...) PRINTF_LIKE(3, 4);

/* Takes over the page, and shows its end. */
void tui_show_page(struct tui *tui, const char *title, struct page page);
void tui_forget_screens(struct tui_context *context);
