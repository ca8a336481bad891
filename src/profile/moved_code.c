#include "profile/moved_code.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "host/proc.h"
#include "util/file.h"

#define START_CODE_FIELD 26
#define MOST_SEGMENTS 64

static bool read_code_range(pid_t tid, uint64_t *start, uint64_t *end)
{
	char stat[PROC_TEXT_SIZE], *rest;

	file_read_text(stat, sizeof(stat), "/proc/%d/stat", tid);
	const char *at = strrchr(stat, ')');

	for (int field = 2; at && field < START_CODE_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	*start = strtoull(at, &rest, 10);
	*end = strtoull(rest, NULL, 10);
	return true;
}

/* The kernel's start of the code is that of the first executable segment. */
static bool read_code_offset(int fd, uint64_t *offset)
{
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    header.e_phentsize != sizeof(segment) || header.e_phoff > INT32_MAX)
		return false;
	for (size_t i = 0; i < header.e_phnum && i < MOST_SEGMENTS; i++) {
		if (pread(fd, &segment, sizeof(segment),
			  (off_t)(header.e_phoff + i * sizeof(segment))) != sizeof(segment))
			return false;
		*offset = segment.p_offset;
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			return true;
	}
	return false;
}

void moved_code_restore(struct ring_record *record, char path[PATH_MAX])
{
	uint64_t start, end, offset;
	struct stat status;
	char program[32];

	if (!read_code_range(record->tid, &start, &end) || record->mapping.start >= end ||
	    record->mapping.start + record->mapping.length <= start)
		return;
	snprintf(program, sizeof(program), "/proc/%d/exe", record->tid);
	ssize_t length = readlink(program, path, PATH_MAX - 1);
	int fd = open(program, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	if (length > 0 && !fstat(fd, &status) && read_code_offset(fd, &offset)) {
		path[length] = '\0';
		record->mapping.path = path;
		record->mapping.offset = offset + record->mapping.start - start;
		record->mapping.file =
			(struct file_identity){ major(status.st_dev), minor(status.st_dev),
						status.st_ino };
	}
	close(fd);
}
