#include "process/privilege.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"

#define LONGEST_NAME 64
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._@"

/* They only choose among the system's own files. Libraries read many more, some of them paths. */
static const char *const harmless[] = { "TERM=", "LANG=", "LC_ALL=", "LC_CTYPE=", "NO_COLOR=" };

static char **hidden;

static bool is_plain_name(const char *value)
{
	return value && *value != '.' && strlen(value) <= LONGEST_NAME &&
	       !value[strspn(value, NAME_CHARACTERS)];
}

void privilege_hide_environment(void)
{
	static char *kept[ARRAY_LEN(harmless) + 1];
	size_t count = 0;

	if (!getauxval(AT_SECURE))
		return;
	for (size_t i = 0; i < ARRAY_LEN(harmless); i++) {
		for (char **entry = environ; *entry; entry++) {
			if (is_plain_name(text_after(*entry, harmless[i]))) {
				kept[count++] = *entry;
				break;
			}
		}
	}
	hidden = environ;
	environ = kept;
}

void privilege_restore_environment(void)
{
	if (hidden)
		environ = hidden;
}
