#include "counter/event_list.h"

#include <stdio.h>
#include <string.h>

#include "util/text.h"

#define SEPARATORS ", \t\n"

/* Commas between a PMU's slashes belong to the name. */
static size_t name_length(const char *name)
{
	size_t length = strcspn(name, ",{}/");

	if (name[length] == '/' && !text_after(name, "mem:"))
		length += 1 + strcspn(name + length + 1, "/{}");
	return length + strcspn(name + length, ",{}");
}

static const char *past_group(const char *closing_brace)
{
	return closing_brace + 1 + strcspn(closing_brace + 1, SEPARATORS);
}

static bool open_group(struct event_list *list, struct error *error)
{
	const char *end = list->at + 1 + strcspn(list->at + 1, "{}");

	if (*end != '}')
		return fail(error,
			    *end ? "groups cannot be nested (close one \"{\" before the next)"
				 : "a group lacks its closing \"}\"");
	if (past_group(end) != end + 1 && end[1] != ':')
		return fail(error, "a comma must follow the group's \"}\"");
	list->closing_brace = end;
	list->at += 1 + strspn(list->at + 1, SEPARATORS);
	return list->at != end ||
	       fail(error, "a group is empty (name its events between the braces)");
}

static bool take_name(struct event_list *list, struct event_list_item *item, struct error *error)
{
	size_t length = name_length(list->at);
	char next = list->at[length];

	if (next == '{' || (next == '}' && !list->closing_brace))
		return fail(error, "misplaced \"%c\" (write groups as {a,b},c)", next);
	if (length >= sizeof(item->name))
		return fail(error, "event \"%.40s...\" is longer than %d bytes", list->at,
			    EVENT_NAME_SIZE - 1);
	text_copy(item->name, length + 1, list->at);
	text_trim(item->name);
	list->at += length;
	if (list->closing_brace && list->closing_brace[1] == ':')
		snprintf(item->group_modifiers, sizeof(item->group_modifiers), "%.*s",
			 (int)(past_group(list->closing_brace) - list->closing_brace - 2),
			 list->closing_brace + 2);
	return true;
}

int event_list_next(struct event_list *list, struct event_list_item *item, struct error *error)
{
	list->at += strspn(list->at, SEPARATORS);
	if (list->at == list->closing_brace) {
		list->at = past_group(list->closing_brace);
		list->at += strspn(list->at, SEPARATORS);
		list->closing_brace = NULL;
	}
	if (!*list->at)
		return 0;
	*item = (struct event_list_item){ .starts_group = !list->closing_brace };
	if (*list->at == '{' && !open_group(list, error))
		return -1;
	return take_name(list, item, error) ? 1 : -1;
}
