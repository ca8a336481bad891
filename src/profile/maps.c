#include "profile/maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "profile/moved_code.h"
#include "util/text.h"

static bool take_number(char **at, int base, char separator, uint64_t *number)
{
	char *end;

	*number = strtoull(*at, &end, base);
	if (end == *at || (*end && *end != separator))
		return false;
	*at = end + (*end != '\0');
	return true;
}

bool maps_parse_line(char *line, struct ring_record *record)
{
	uint64_t start, end, offset, major, minor, inode;
	char *at = line;

	line[strcspn(line, "\n")] = '\0';
	if (!take_number(&at, 16, '-', &start) || !take_number(&at, 16, ' ', &end) ||
	    end <= start || strlen(at) < sizeof("r-xp") || at[2] != 'x')
		return false;
	const char *access = at;

	at += sizeof("r-xp");
	if (!take_number(&at, 16, ' ', &offset) || !take_number(&at, 16, ':', &major) ||
	    !take_number(&at, 16, ' ', &minor) || !take_number(&at, 10, ' ', &inode))
		return false;
	at += strspn(at, " ");
	*record = (struct ring_record){
		.kind = RECORD_MAPPING,
		.misc = PERF_RECORD_MISC_USER,
		.mapping = { .start = start,
			     .length = end - start,
			     .offset = offset,
			     .protection = PROT_EXEC | (access[0] == 'r' ? PROT_READ : 0U) |
					   (access[1] == 'w' ? PROT_WRITE : 0U),
			     .flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE,
			     .file = { (uint32_t)major, (uint32_t)minor, inode },
			     .path = *at ? at : "//anon" },
	};
	return true;
}

bool maps_is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[anon",  "[heap]",    "[stack" };

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (text_after(path, prefixes[i]))
			return true;
	return false;
}

void maps_each(pid_t pid, pid_t tid, ring_record_visitor *visit, void *context)
{
	char path[64], program[PATH_MAX], *line = NULL;
	size_t size = 0;
	struct ring_record record;

	/* Through a thread, since the process's own file is empty once its first has ended. */
	snprintf(path, sizeof(path), "/proc/%d/task/%d/maps", pid, tid);
	FILE *file = fopen(path, "re");

	if (!file)
		return;
	while (getline(&line, &size, file) > 0) {
		if (!maps_parse_line(line, &record))
			continue;
		record.pid = pid;
		record.tid = tid;
		if (maps_is_anonymous(record.mapping.path))
			moved_code_restore(&record, program);
		visit(&record, context);
	}
	free(line);
	fclose(file);
}
