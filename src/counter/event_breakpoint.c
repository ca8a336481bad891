/* mem:ADDRESS[/LENGTH][:ACCESS] events. */
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "counter/event_kinds.h"
#include "util/text.h"

static unsigned access_bits(const char *letters)
{
	if (letters[strspn(letters, "rwx")])
		return HW_BREAKPOINT_EMPTY;
	return (strchr(letters, 'r') ? HW_BREAKPOINT_R : 0U) |
	       (strchr(letters, 'w') ? HW_BREAKPOINT_W : 0U) |
	       (strchr(letters, 'x') ? HW_BREAKPOINT_X : 0U);
}

bool breakpoint_parse(struct event *event, const char *spec, struct error *error)
{
	char copy[EVENT_NAME_SIZE];
	char *access = copy;
	uint64_t address;

	text_copy(copy, sizeof(copy), spec);
	char *length_text = strsep(&access, ":");
	const char *address_text = strsep(&length_text, "/");
	unsigned type = access ? access_bits(access) : HW_BREAKPOINT_RW;
	uint64_t length = type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;

	if (!type || !text_to_u64(address_text, &address) ||
	    (length_text && !text_to_u64(length_text, &length)) || !length ||
	    length > HW_BREAKPOINT_LEN_8)
		return fail(error, "bad breakpoint \"mem:%s\" (write mem:ADDRESS[/1-8][:rwx])",
			    spec);
	event->class = EVENT_SOFTWARE;
	event->attr.type = PERF_TYPE_BREAKPOINT;
	event->attr.bp_type = type;
	event->attr.bp_addr = address;
	event->attr.bp_len = length;
	return true;
}
