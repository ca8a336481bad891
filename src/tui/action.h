/* What a page or a widget asks of the controller. It returns an action, and never calls upward. */
#pragma once

#include "tui/page_list.h"
#include "tui/request.h"

enum dialog_kind {
	DIALOG_NONE,
	DIALOG_SEARCH,
	DIALOG_FILTER,
	DIALOG_DELAY,
	DIALOG_TIME,
	DIALOG_NAME,
	DIALOG_SORT,
	DIALOG_USER,
	DIALOG_SIGNAL,
	DIALOG_CONFIRM_SIGNAL,
	DIALOG_AFFINITY,
};

enum action_kind {
	ACTION_IGNORED, /* The key means nothing here, so the controller tries it elsewhere. */
	ACTION_HANDLED,
	ACTION_OPEN,    /* Show `page`, for `row` if that is set. */
	ACTION_CLOSE,   /* Close the page that asks. A tab cannot be closed. */
	ACTION_DIALOG,  /* Open `dialog`. */
	ACTION_REQUEST, /* Pass `request` on to the screen's caller. */
};

/* What the Functions pane samples at first. */
enum opening {
	OPENING_AS_SORTED,
	OPENING_WAITS,
	OPENING_MACHINE,
	OPENING_KEPT_PROFILE, /* nothing: it shows what an alert sampled */
};

struct action {
	enum action_kind kind;
	enum page_id page;
	const struct row *row;
	enum opening opening;
	const char *event; /* if set, the Functions pane samples this */
	enum dialog_kind dialog;
	struct request request;
	/* These go with any kind of action. */
	const char *message;
	bool message_is_error;
	bool unpause;
};

#define IGNORED ((struct action){ .kind = ACTION_IGNORED })
#define HANDLED ((struct action){ .kind = ACTION_HANDLED })

static inline struct action action_say(const char *message)
{
	return (struct action){ ACTION_HANDLED, .message = message };
}

static inline struct action action_dialog(enum dialog_kind dialog)
{
	return (struct action){ ACTION_DIALOG, .dialog = dialog };
}

static inline struct action action_request(struct request request)
{
	return (struct action){ ACTION_REQUEST, .request = request };
}
