/* system:name events, from tracefs. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "counter/event_kinds.h"
#include "counter/kernel.h"
#include "util/file.h"
#include "util/text.h"

#define EVENTS "/sys/kernel/tracing/events"
#define DEBUGFS_EVENTS "/sys/kernel/debug/tracing/events"

/* Where the events are, or NULL with errno set. */
static const char *find_events(void)
{
	if (file_exists("%s" EVENTS, kernel_root()))
		return EVENTS;
	int first_error = errno;

	if (file_exists("%s" DEBUGFS_EVENTS, kernel_root()))
		return DEBUGFS_EVENTS;
	errno = first_error;
	return NULL;
}

static void explain_unreadable(const char *name, bool denied, struct error *error)
{
	error_set(error, "unknown event \"%s\" (if it is a tracepoint: %s)", name,
		  denied ? "only root may read /sys/kernel/tracing here"
			 : "run `sudo mount -t tracefs tracefs /sys/kernel/tracing`");
}

enum parse_result tracepoint_parse(struct event *event, const char *name, struct error *error)
{
	const char *colon = strchr(name, ':');
	long id;

	if (!colon || strchr(colon + 1, ':') || strchr(name, '.'))
		return PARSE_NOT_MINE;
	const char *events = find_events();
	int system_length = (int)(colon - name);

	if (events &&
	    !file_exists("%s%s/%.*s/%s", kernel_root(), events, system_length, name, colon + 1))
		return PARSE_NOT_MINE;
	if (!events || !file_read_long(&id, "%s%s/%.*s/%s/id", kernel_root(), events, system_length,
				       name, colon + 1)) {
		explain_unreadable(name, events || errno == EACCES, error);
		return PARSE_FAILED;
	}
	event->class = EVENT_SOFTWARE;
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = (__u64)id;
	return PARSE_OK;
}

struct listing {
	event_visitor *visit;
	void *context;
	const char *events;
	const char *system_pattern, *name_pattern, *modifiers;
	const char *system;
	size_t found;
};

static void list_tracepoint(const char *file, void *context)
{
	struct listing *listing = context;
	char name[EVENT_NAME_SIZE];

	if (fnmatch(listing->name_pattern, file, 0) ||
	    !file_exists("%s%s/%s/%s/id", kernel_root(), listing->events, listing->system, file))
		return;
	snprintf(name, sizeof(name), "%s:%s", listing->system, file);
	if (listing->modifiers)
		text_append(name, sizeof(name), ":%s", listing->modifiers);
	listing->found++;
	listing->visit(&(struct event_entry){ name, NULL, "Kernel tracepoint", KIND_TRACEPOINT },
		       listing->context);
}

static void list_system(const char *system, void *context)
{
	struct listing *listing = context;

	listing->system = system;
	if (!fnmatch(listing->system_pattern, system, 0))
		directory_each(list_tracepoint, listing, "%s%s/%s", kernel_root(), listing->events,
			       system);
}

bool event_is_pattern(const char *name)
{
	return strchr(name, ':') && strpbrk(name, "*?[") && !strchr(name, '/');
}

bool event_each_match(const char *pattern, event_visitor *visit, void *context, struct error *error)
{
	struct listing listing = { .visit = visit, .context = context, .events = find_events() };
	char copy[EVENT_NAME_SIZE], *rest = copy;

	text_copy(copy, sizeof(copy), pattern);
	listing.system_pattern = strsep(&rest, ":");
	listing.name_pattern = strsep(&rest, ":");
	listing.modifiers = rest;
	if (!listing.events ||
	    !directory_each(list_system, &listing, "%s%s", kernel_root(), listing.events)) {
		explain_unreadable(pattern, listing.events || errno == EACCES, error);
		return false;
	}
	return listing.found ||
	       fail(error, "no tracepoint matches \"%s\" (`ptop list tracepoint` shows them)",
		    pattern);
}

void tracepoint_each(event_visitor *visit, void *context)
{
	struct error error;

	event_each_match("*:*", visit, context, &error);
}
