#include "profile/debug_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "profile/elf_symbols.h"
#include "profile/plain_file.h"
#include "util/text.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define LARGEST_TO_CHECKSUM ((off_t)16 << 30)

static bool has_checksum(int fd, uint32_t expected)
{
	unsigned char block[16384];
	unsigned long checksum = 0;
	off_t at = 0;

	if (lseek(fd, 0, SEEK_END) > LARGEST_TO_CHECKSUM)
		return false;
	for (ssize_t length; (length = pread(fd, block, sizeof(block), at)) > 0; at += length)
		checksum = crc32(checksum, block, (unsigned)length);
	return checksum == expected;
}

/* A debug file of another build would give wrong names. */
static int open_if_it_matches(const struct debug_file_query *query, int directory, const char *path)
{
	int fd = plain_file_open(directory, path, 0);

	if (fd < 0)
		return -1;
	if (query->build_id_size ? elf_has_build_id(fd, query->build_id, query->build_id_size)
				 : has_checksum(fd, query->link_checksum))
		return fd;
	close(fd);
	return -1;
}

static int try_path(const struct debug_file_query *query, const char *path)
{
	int fd = query->root < 0 ? -1 : open_if_it_matches(query, query->root, path + 1);

	return fd < 0 ? open_if_it_matches(query, AT_FDCWD, path) : fd;
}

static int by_build_id(const struct debug_file_query *query)
{
	char path[PATH_MAX] = DEBUG_DIRECTORY "/.build-id/";

	for (size_t i = 0; i < query->build_id_size && i < NAME_MAX; i++)
		text_append(path, sizeof(path), "%02x%s", query->build_id[i], i ? "" : "/");
	text_append(path, sizeof(path), ".debug");
	return try_path(query, path);
}

static int by_link(const struct debug_file_query *query)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "/.debug/" }, { DEBUG_DIRECTORY, "/" }, { "", "/" } };
	const char *slash = strrchr(query->path, '/');
	char path[PATH_MAX];
	int fd = -1;

	if (*query->path != '/' || strchr(query->link, '/'))
		return -1;
	for (size_t i = 0; fd < 0 && i < ARRAY_LEN(places); i++) {
		snprintf(path, sizeof(path), "%s%.*s%s%s", places[i].before,
			 (int)(slash - query->path), query->path, places[i].after, query->link);
		if (strcmp(path, query->path) != 0)
			fd = try_path(query, path);
	}
	return fd;
}

int debug_file_open(const struct debug_file_query *query)
{
	int fd = query->build_id_size ? by_build_id(query) : -1;

	return fd < 0 && query->link ? by_link(query) : fd;
}
