/* event-attrs LIST: prints each event's attributes under the names that `perf stat -vv` uses. */
#include <stdio.h>

#include "counter/event_list.h"
#include "counter/member.h"

static void print_attrs(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	printf("{\"type\":%u,\"config\":%llu,\"config1\":%llu,\"config2\":%llu,\"bp_type\":%u,"
	       "\"exclude_user\":%d,\"exclude_kernel\":%d,\"exclude_hv\":%d,\"exclude_host\":%d,"
	       "\"exclude_guest\":%d,\"precise_ip\":%d,\"pinned\":%d,\"exclude_idle\":%d,\"exclusive\":%d,\"needs_slots\":%d}\n",
	       attr->type, attr->config, attr->config1, attr->config2, attr->bp_type,
	       attr->exclude_user, attr->exclude_kernel, attr->exclude_hv, attr->exclude_host,
	       attr->exclude_guest, attr->precise_ip, attr->pinned, attr->exclude_idle,
	       attr->exclusive, member_needs_slots(&(struct member){ .event = *event }));
}

int main(int argc, char **argv)
{
	struct event_list list = { .at = argc > 1 ? argv[1] : "" };
	struct event_list_item item;
	struct event event;
	struct error error;
	int result;

	while ((result = event_list_next(&list, &item, &error)) > 0 &&
	       event_parse(&event, item.name, &error) &&
	       event_apply_group_modifiers(&event, item.group_modifiers, &error))
		print_attrs(&event);
	if (result)
		fprintf(stderr, "%s\n", error.text);
	return result != 0;
}
