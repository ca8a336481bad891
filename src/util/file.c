#include "util/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

#define FORMAT_PATH(path, format)                            \
	do {                                                 \
		va_list args;                                \
		va_start(args, format);                      \
		vsnprintf(path, sizeof(path), format, args); \
		va_end(args);                                \
	} while (0)

ssize_t file_read_at(int directory, const char *path, char *buffer, size_t size)
{
	/* O_NONBLOCK: a copied tree may hold a pipe where a file belongs. */
	int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	buffer[0] = '\0';
	if (fd < 0)
		return -errno;
	ssize_t length = read(fd, buffer, size - 1);

	if (length < 0)
		length = -errno;
	else
		buffer[length] = '\0';
	close(fd);
	return length;
}

bool file_read_text(char *buffer, size_t size, const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	ssize_t length = file_read_at(AT_FDCWD, path, buffer, size);

	while (length > 0 && is_space(buffer[length - 1]))
		buffer[--length] = '\0';
	return length >= 0;
}

bool file_read_long(long *number, const char *format, ...)
{
	char path[PATH_MAX];
	char text[32];
	long parsed;

	FORMAT_PATH(path, format);
	if (!file_read_text(text, sizeof(text), "%s", path) ||
	    !text_to_long(text, LONG_MIN, LONG_MAX, &parsed))
		return false;
	*number = parsed;
	return true;
}

bool file_exists(const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	return !access(path, F_OK);
}

bool directory_each(name_visitor *visit, void *context, const char *format, ...)
{
	char path[PATH_MAX];
	struct dirent **entries;

	FORMAT_PATH(path, format);
	int count = scandir(path, &entries, NULL, versionsort);

	if (count < 0)
		return false;
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			visit(entries[i]->d_name, context);
		free(entries[i]);
	}
	free(entries);
	return true;
}

const char *find_key(const char *text, const char *key)
{
	for (const char *at = text; (at = strstr(at, key)); at++) {
		const char *colon = at + strlen(key);

		colon += strspn(colon, " \t");
		if ((at == text || at[-1] == '\n') && *colon == ':')
			return colon + 1 + strspn(colon + 1, " \t");
	}
	return NULL;
}
