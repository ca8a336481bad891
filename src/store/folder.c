#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/part.h"
#include "util/clock.h"
#include "util/text.h"

#define PREFIX "ptop-"
#define SUFFIX_FORM "-%Y%m%dT%H%M%SZ.ptop"
#define SUFFIX_SIZE sizeof("-20260301T140500Z.ptop")
#define MAX_SEQUENCE_DIGITS 18

struct folder_file folder_file_named(uint64_t sequence, uint64_t time_ns)
{
	struct folder_file file = { .sequence = sequence };
	time_t seconds = (time_t)(time_ns / NS_PER_S);
	char suffix[SUFFIX_SIZE];
	struct tm utc;

	strftime(suffix, sizeof(suffix), SUFFIX_FORM, gmtime_r(&seconds, &utc));
	snprintf(file.name, sizeof(file.name), PREFIX "%08" PRIu64 "%s", sequence, suffix);
	return file;
}

/* Only a name that would be written in just this way counts, so a user's own is never taken. */
static bool parse_name(const char *name, struct folder_file *file)
{
	static const char *const form = "-%4Y%2m%2dT%2H%2M%2SZ.ptop";
	const char *digits = text_after(name, PREFIX);
	size_t length = digits ? strspn(digits, "0123456789") : 0;
	struct tm utc = { 0 };

	if (!length || length > MAX_SEQUENCE_DIGITS || !strptime(digits + length, form, &utc))
		return false;
	*file = folder_file_named(strtoull(digits, NULL, 10), (uint64_t)timegm(&utc) * NS_PER_S);
	return !strcmp(name, file->name);
}

static int oldest_first(const void *left, const void *right)
{
	const struct folder_file *a = left, *b = right;

	return a->sequence != b->sequence ? ORDER(a->sequence, b->sequence)
					  : strcmp(a->name, b->name);
}

bool folder_list(int folder, folder_files *files)
{
	int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	struct folder_file file;

	if (!listing)
		return false;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (parse_name(entry->d_name, &file))
			*vec_push(files) = file;
	closedir(listing);
	vec_sort(files, oldest_first);
	return true;
}

static void close_file(struct byte_store *store)
{
	if (store->folder.fd >= 0)
		close(store->folder.fd);
	store->folder.fd = -1;
}

static int open_file(const struct byte_store *store, const char *name)
{
	return openat(store->fd, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* One file is open at a time, so that those which the recorder deletes give their room back. */
bool folder_read(struct byte_store *store, uint64_t offset, void *into, size_t size)
{
	struct part *part = byte_store_part_at(store, offset);

	if (!part || part->deleted || offset + size > part->end)
		return false;
	if (store->folder.fd < 0 || store->folder.begin != part->begin) {
		close_file(store);
		store->folder.fd = open_file(store, part->file);
		store->folder.begin = part->begin;
	}
	if (store->folder.fd < 0) {
		part->deleted = true;
		store->error = errno == ENOENT ? store->error : errno;
		return false;
	}
	ssize_t got = pread(store->folder.fd, into, size, (off_t)(offset - part->begin));

	if (got < 0)
		store->error = errno;
	return got == (ssize_t)size;
}

/* The search starts near the end, where a finished file has its end record. */
static void find_last_record(struct byte_store *store, struct part *part)
{
	uint64_t known = part->last.offset, from = part->end;
	struct record_header record;

	for (uint64_t back = RECORD_HEADER_SIZE; from > known && part->last.offset == known;
	     back *= 8) {
		from = MAX(excess(part->end, back), known);
		for (uint64_t at = from; byte_store_find_record(store, at, part->end, &record);
		     at = record.offset + RECORD_HEADER_SIZE)
			if (record_end(&record) <= part->end)
				part->last = record;
	}
}

static void follow_last_file(struct byte_store *store)
{
	struct part *part = byte_store_part_at(store, UINT64_MAX);
	struct stat status;

	if (!part || fstatat(store->fd, part->file, &status, 0) ||
	    part->begin + (uint64_t)status.st_size <= part->end)
		return;
	store->end = part->end = part->begin + (uint64_t)status.st_size;
	find_last_record(store, part);
}

static bool check_version(struct byte_store *file, struct error *error)
{
	uint8_t start[SIGNATURE_SIZE];
	struct span signature = { start, sizeof(start) };

	return !byte_store_read(file, 0, start, sizeof(start)) || !signature_is_newer(signature) ||
	       signature_check(signature, error);
}

/* A file with no whole record is left out. If it is the newest, it is tried again next time. */
static bool add_file(struct byte_store *store, const struct folder_file *file, struct error *error)
{
	struct byte_store alone = { .fd = open_file(store, file->name) };
	struct record_header first;
	struct stat status;

	if (alone.fd < 0)
		return errno == ENOENT || fail(error, "%s: %s", file->name, strerror(errno));
	if (!fstat(alone.fd, &status) && S_ISREG(status.st_mode))
		alone.end = (uint64_t)status.st_size;
	bool known = check_version(&alone, error);

	if (!known || !byte_store_find_record(&alone, 0, alone.end, &first) ||
	    record_end(&first) > alone.end) {
		close(alone.fd);
		return known || fail_within(error, "%s: ", file->name);
	}
	close_file(store);
	store->folder.fd = alone.fd;
	store->folder.begin = store->end;
	first.offset += store->end;
	store->end += alone.end;
	struct part *part = byte_store_add_part(store, store->folder.begin, &first);

	part->file = xstrdup(file->name);
	find_last_record(store, part);
	return true;
}

static bool is_newer_than_parts(const struct byte_store *store, const struct folder_file *file)
{
	const struct part *part = byte_store_part_at(store, UINT64_MAX);
	struct folder_file last;

	return !part || !parse_name(part->file, &last) || oldest_first(&last, file) < 0;
}

static void forget_deleted(struct byte_store *store, const folder_files *files)
{
	bool leading = true;

	vec_each(part, &store->parts) {
		struct folder_file file;

		part->deleted |=
			!files->len || !parse_name(part->file, &file) ||
			!bsearch(&file, files->items, files->len, sizeof(file), oldest_first);
		if (part->deleted && part->begin == store->folder.begin)
			close_file(store);
		leading &= part->deleted;
		store->begin = leading ? part->end : store->begin;
	}
	byte_store_drop_old_parts(store);
}

/* The listing comes first: a file is complete once a later one exists. */
bool folder_refresh(struct byte_store *store, struct error *error)
{
	folder_files files = { 0 };
	bool sound = folder_list(store->fd, &files) || fail(error, "%s", strerror(errno));

	if (!sound)
		return false;
	follow_last_file(store);
	size_t known = files.len;

	while (known && is_newer_than_parts(store, &files.items[known - 1]))
		known--;
	for (size_t i = known; sound && i < files.len; i++)
		sound = add_file(store, &files.items[i], error);
	forget_deleted(store, &files);
	vec_free(&files);
	return sound;
}

bool byte_store_init_folder(struct byte_store *store, int folder, struct error *error)
{
	*store = (struct byte_store){ .fd = folder, .is_folder = true, .folder.fd = -1 };
	return folder_refresh(store, error) &&
	       (store->parts.len ||
		fail(error, "it is a folder with no frames of `ptop record FOLDER --keep 1G` "
			    "(name a file to play any other recording)"));
}
