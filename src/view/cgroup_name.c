#include "view/cgroup_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_LENGTH 64
#define SHORT_ID_LENGTH 12
#define POD_ID_LENGTH 36
#define SHORT_POD_LENGTH 8
#define LONGEST_BRIEF_PATH 32

/* systemd writes a hyphen within a name as \x2d. */
static void unescape(char *name)
{
	char *out = name;

	while (*name) {
		if (text_after(name, "\\x") && strspn(name + 2, HEX_DIGITS) >= 2) {
			char digits[] = { name[2], name[3], '\0' };

			*out++ = (char)strtol(digits, NULL, 16);
			name += 4;
		} else {
			*out++ = *name++;
		}
	}
	*out = '\0';
}

void cgroup_short_name(char *text, size_t size, const char *path)
{
	const char *slash = strrchr(path, '/');
	char name[256];

	text_copy(name, sizeof(name), slash && slash[1] ? slash + 1 : path);
	char *suffix = strrchr(name, '.');

	/* A slice keeps its suffix, to set it apart from the services and scopes in it. */
	if (suffix && (!strcmp(suffix, ".service") || !strcmp(suffix, ".scope")))
		*suffix = '\0';
	size_t length = strlen(name);
	const char *id = name + (length > CONTAINER_ID_LENGTH ? length - CONTAINER_ID_LENGTH : 0);
	const char *pod = text_after(name, "pod") ? name : strstr(name, "-pod");

	if (strspn(id, HEX_DIGITS) == CONTAINER_ID_LENGTH) {
		int runtime = id > name ? (int)(id - name - 1) : 0;

		snprintf(text, size, "%.*s%s%.*s", runtime, name, runtime ? " " : "",
			 SHORT_ID_LENGTH, id);
	} else if (pod && strspn(pod = strstr(pod, "pod") + 3, HEX_DIGITS "-_") == POD_ID_LENGTH) {
		snprintf(text, size, "pod %.*s", SHORT_POD_LENGTH, pod);
	} else {
		unescape(name);
		text_copy(text, size, name);
	}
}

const char *cgroup_brief_path(char *buffer, size_t size, const char *path)
{
	if (strlen(path) <= LONGEST_BRIEF_PATH)
		return path;
	cgroup_short_name(buffer, size, path);
	return buffer;
}
