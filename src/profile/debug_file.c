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
static int open_if_it_matches(const struct debug_clues *clues, int directory, const char *path)
{
	int fd = plain_file_open(directory, path, 0);

	if (fd < 0)
		return -1;
	if (clues->build_id_size ? elf_has_build_id(fd, clues->build_id, clues->build_id_size)
				 : has_checksum(fd, clues->link_checksum))
		return fd;
	close(fd);
	return -1;
}

static int try_path(const struct debug_clues *clues, const char *path)
{
	int fd = clues->root < 0 ? -1 : open_if_it_matches(clues, clues->root, path + 1);

	return fd < 0 ? open_if_it_matches(clues, AT_FDCWD, path) : fd;
}

static int by_build_id(const struct debug_clues *clues)
{
	char path[PATH_MAX] = DEBUG_DIRECTORY "/.build-id/";

	for (size_t i = 0; i < clues->build_id_size && i < NAME_MAX; i++)
		text_append(path, sizeof(path), "%02x%s", clues->build_id[i], i ? "" : "/");
	text_append(path, sizeof(path), ".debug");
	return try_path(clues, path);
}

static int by_link(const struct debug_clues *clues)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "/.debug/" }, { DEBUG_DIRECTORY, "/" }, { "", "/" } };
	const char *slash = strrchr(clues->path, '/');
	char path[PATH_MAX];
	int fd = -1;

	if (*clues->path != '/' || strchr(clues->link, '/'))
		return -1;
	for (size_t i = 0; fd < 0 && i < ARRAY_LEN(places); i++) {
		snprintf(path, sizeof(path), "%s%.*s%s%s", places[i].before,
			 (int)(slash - clues->path), clues->path, places[i].after, clues->link);
		if (strcmp(path, clues->path) != 0)
			fd = try_path(clues, path);
	}
	return fd;
}

int debug_file_open(const struct debug_clues *clues)
{
	int fd = clues->build_id_size ? by_build_id(clues) : -1;

	return fd < 0 && clues->link ? by_link(clues) : fd;
}
