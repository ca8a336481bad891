/* Reads a source's files from a tarball or a zip file. libarchive is loaded on first use. */
#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tables/source.h"
#include "util/text.h"

/* Linux 6.12 has 92,000 files, which unpack to 1.4 GB. */
#define MAX_UNPACKED_GB 4
#define MAX_UNPACKED ((int64_t)MAX_UNPACKED_GB << 30)
#define MAX_ENTRIES 1000000
#define BLOCK_SIZE (1U << 16)

#define FUNCTIONS(X)                         \
	X(archive_entry_filetype)            \
	X(archive_entry_pathname)            \
	X(archive_entry_size)                \
	X(archive_error_string)              \
	X(archive_filter_bytes)              \
	X(archive_read_data)                 \
	X(archive_read_free)                 \
	X(archive_read_new)                  \
	X(archive_read_next_header)          \
	X(archive_read_open_fd)              \
	X(archive_read_support_filter_bzip2) \
	X(archive_read_support_filter_gzip)  \
	X(archive_read_support_filter_xz)    \
	X(archive_read_support_filter_zstd)  \
	X(archive_read_support_format_tar)   \
	X(archive_read_support_format_zip)

#define DECLARE_POINTER(name) __typeof__(name) *name;

static struct {
	FUNCTIONS(DECLARE_POINTER)
} library;

static bool load_library(struct error *error)
{
	void *handle = dlopen("libarchive.so.13", RTLD_LAZY | RTLD_LOCAL);
	bool whole = handle;

#define FIND(name) whole = whole && (library.name = dlsym(handle, #name));
	FUNCTIONS(FIND)
	return whole || fail(error, "reading an archive needs libarchive (install libarchive13, or "
				    "unpack the archive and name the folder)");
}

struct reading {
	struct source *source;
	struct archive *archive;
	const char *architecture;
	int64_t size; /* 0 for a pipe */
	source_progress *progress;
	void *context;
	struct error *error;
};

static bool fail_damaged(const struct reading *reading)
{
	const char *cause = library.archive_error_string(reading->archive);

	return fail(reading->error, "the archive is damaged or cut short: %s (get it again)",
		    cause ? cause : "a file in it is incomplete");
}

static bool is_wanted(const char *path, const char *architecture)
{
	bool within = false;

	for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
		within |= text_after(path, architecture) == slash;
	return within && source_wants(path);
}

static bool keep_entry(const struct reading *reading, const char *path, int64_t size)
{
	if (size > SOURCE_MAX_FILE_BYTES)
		return fail(reading->error, "%s: it is larger than %u MB", path,
			    SOURCE_MAX_FILE_BYTES >> 20);
	char *text = xcalloc((size_t)size + 1, 1);

	/* Asking for a byte more makes libarchive reach the end, where it checks a zip's sum. */
	if (library.archive_read_data(reading->archive, text, (size_t)size + 1) == size)
		return source_add(reading->source, path, text, (size_t)size, reading->error);
	free(text);
	return fail_damaged(reading);
}

/* It reads on past the tables, since damage may show only at the end of a compressed block. */
static bool read_entries(const struct reading *reading)
{
	struct archive_entry *entry;
	int64_t unpacked = 0;

	for (int count = 0, shown = -1;; count++) {
		int result = library.archive_read_next_header(reading->archive, &entry);

		if (result == ARCHIVE_EOF)
			return true;
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
			return fail_damaged(reading);
		const char *path = library.archive_entry_pathname(entry);
		int64_t size = library.archive_entry_size(entry);
		int64_t read = library.archive_filter_bytes(reading->archive, -1);
		int percent =
			read > 0 && read < reading->size ? (int)(100 * read / reading->size) : 0;

		if (size < 0 || size > MAX_UNPACKED - unpacked || count == MAX_ENTRIES)
			return fail(reading->error,
				    "it unpacks to over %d GB or %d files, which is more than "
				    "Linux's source (unpack its pmu-events folder, and name that)",
				    MAX_UNPACKED_GB, MAX_ENTRIES);
		unpacked += size;
		if (percent > shown)
			reading->progress(shown = percent, reading->context);
		if (path && library.archive_entry_filetype(entry) == AE_IFREG &&
		    is_wanted(path, reading->architecture) && !keep_entry(reading, path, size))
			return false;
	}
}

/* Only these filters are allowed, because others would run programs. */
static bool open_archive(const struct reading *reading, int fd)
{
	library.archive_read_support_filter_bzip2(reading->archive);
	library.archive_read_support_filter_gzip(reading->archive);
	library.archive_read_support_filter_xz(reading->archive);
	library.archive_read_support_filter_zstd(reading->archive);
	library.archive_read_support_format_tar(reading->archive);
	library.archive_read_support_format_zip(reading->archive);
	return library.archive_read_open_fd(reading->archive, fd, BLOCK_SIZE) == ARCHIVE_OK ||
	       fail(reading->error, "it is not a tarball or a zip file, or its start is damaged "
				    "(name Linux's source tree or tarball)");
}

bool source_read_archive(struct source *source, const char *path, const char *architecture,
			 source_progress *progress, void *context, struct error *error)
{
	struct stat status;

	if (!load_library(error))
		return false;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return fail(error, "%s", strerror(errno));
	struct reading reading = {
		.source = source,
		.archive = library.archive_read_new(),
		.architecture = architecture,
		.size = fstat(fd, &status) ? 0 : status.st_size,
		.progress = progress,
		.context = context,
		.error = error,
	};
	bool read = open_archive(&reading, fd) && read_entries(&reading);

	library.archive_read_free(reading.archive);
	close(fd);
	return read;
}
