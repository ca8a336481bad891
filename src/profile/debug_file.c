#include "profile/debug_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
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

/* Where debuginfod-find, gdb and others keep what they fetched. */
static int in_debuginfod_cache(const struct debug_file_query *query, const char *id)
{
	const char *cache = getenv("DEBUGINFOD_CACHE_PATH"), *caches = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");
	char path[PATH_MAX];

	if (cache)
		snprintf(path, sizeof(path), "%s/%s/debuginfo", cache, id);
	else if (caches || home)
		snprintf(path, sizeof(path), "%s%s/debuginfod_client/%s/debuginfo",
			 caches ? caches : home, caches ? "" : "/.cache", id);
	else
		return -1;
	return open_if_it_matches(query, AT_FDCWD, path);
}

static int by_build_id(const struct debug_file_query *query)
{
	char id[NAME_MAX] = "", path[PATH_MAX];

	for (size_t i = 0; i < query->build_id_size && i < NAME_MAX; i++)
		text_append(id, sizeof(id), "%02x", query->build_id[i]);
	snprintf(path, sizeof(path), DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2);
	int fd = try_path(query, path);

	return fd < 0 ? in_debuginfod_cache(query, id) : fd;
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

int debug_file_open_shared(const struct debug_file_query *query, int debug_fd)
{
	char own[32], path[PATH_MAX] = "";
	int fd = by_build_id(query);

	if (fd >= 0)
		return fd;
	snprintf(own, sizeof(own), "/proc/self/fd/%d", debug_fd);
	if (*query->link != '/' && readlink(own, path, sizeof(path) - 1) > 0)
		*basename(path) = '\0';
	text_append(path, sizeof(path), "%s", query->link);
	return *path == '/' ? try_path(query, path) : -1;
}
