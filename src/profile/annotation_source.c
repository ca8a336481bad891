/* Reads the source files that a function's samples fell in. */
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/annotation_text.h"
#include "profile/debug_info.h"
#include "profile/plain_file.h"
#include "util/clock.h"
#include "util/text.h"

#define LARGEST_SOURCE (32 << 20)
#define MOST_LINES 1000000
#define LONGEST_LINE 1000
#define TAB_WIDTH 8
#define LINES_AROUND 2
#define MOST_LINES_TO_THE_END 200

static char *without_tabs(const char *line, size_t length)
{
	char text[LONGEST_LINE + TAB_WIDTH];
	size_t used = 0;

	length -= length && line[length - 1] == '\r';
	for (size_t i = 0; i < length && used < LONGEST_LINE; i++) {
		bool is_tab = line[i] == '\t';

		do
			text[used++] = (char)(is_tab || !line[i] ? ' ' : line[i]);
		while (is_tab && used % TAB_WIDTH);
	}
	return xstrndup(text, used);
}

/* It reads no more than the file's size, so a file of /proc that never ends gives nothing. */
static void read_lines(int fd, size_t size, struct section *section)
{
	char *content = xcalloc(size + 1, 1);
	ssize_t length = size ? pread(fd, content, size, 0) : 0;
	const char *end = content + MAX(length, 0);

	for (const char *at = content, *next; at < end && section->lines.len < MOST_LINES;
	     at = next + 1) {
		size_t number = section->lines.len + 1;

		next = memchr(at, '\n', (size_t)(end - at));
		next = next ? next : end;
		*vec_push(&section->lines) =
			(struct listed_line){ LINE_SOURCE, number,
					      .text = without_tabs(at, (size_t)(next - at)) };
	}
	free(content);
}

/* A path from another machine may end as one under the working directory does. */
static int open_source(const struct code_file *code, const char *path)
{
	int fd = code->root >= 0 && *path == '/' ? plain_file_open(code->root, path + 1, 0) : -1;
	int cause = fd < 0 ? plain_file_open(AT_FDCWD, path, 0) : fd;

	fd = cause;
	for (const char *tail = path; fd < 0 && cause == -ENOENT && (tail = strchr(tail, '/'));) {
		tail += strspn(tail, "/");
		fd = plain_file_open(AT_FDCWD, tail, 0);
	}
	return fd < 0 ? cause : fd;
}

static bool starts_with_brace(const struct section *section, size_t index, size_t indent)
{
	const char *text = section->lines.items[index].text;
	size_t own = strspn(text, " ");

	return text[own] == '}' && own <= indent;
}

/* Debug information has no last line, so that is taken to be a brace no deeper than the first. */
static void choose_lines(struct section *section, const struct function *function, size_t first,
			 size_t last)
{
	size_t count = section->lines.len;
	bool is_home = function->file && !strcmp(function->file, section->title) &&
		       function->line && function->line <= first;

	first = MIN(is_home ? function->line : first, count) - 1;
	last = MIN(last, count) - 1;
	section->first = (size_t)excess(first, is_home ? 0 : LINES_AROUND);
	section->end = MIN(last + 1 + LINES_AROUND, count);
	size_t indent = strspn(section->lines.items[first].text, " ");

	for (size_t i = last;
	     is_home && first < last && i < MIN(last + MOST_LINES_TO_THE_END, count); i++) {
		if (starts_with_brace(section, i, indent)) {
			section->end = i + 1;
			break;
		}
	}
}

/* A file in which the function has code. */
struct source {
	const struct code_file *code;
	const char *path;
	unsigned first, last;
	uint64_t events;
};

typedef VEC(struct source) sources;

static void add_section(const struct function *function, const struct source *source,
			struct sections *text)
{
	struct section section = { 0 };
	int fd = open_source(source->code, source->path);
	struct stat status = { 0 };

	if (fd >= 0 && !fstat(fd, &status) && status.st_size <= LARGEST_SOURCE)
		read_lines(fd, (size_t)status.st_size, &section);
	if (fd >= 0)
		close(fd);
	if (!section.lines.len) {
		sections_add_note(
			text, xasprintf("cannot read %s: %s", source->path,
					fd == -ENOENT ? "it is not here (get the source, and start "
							"ptop in its folder)"
					: fd == -EINVAL ? "it is not a plain file"
					: fd < 0        ? strerror(-fd)
							: "it is empty, or larger than 32 MiB"));
		return;
	}
	if (timespec_to_ns(status.st_mtim) > timespec_to_ns(source->code->modified) ||
	    source->last > section.lines.len)
		sections_add_note(text, xasprintf("%s has changed since the build, so the shares "
						  "may be on the wrong lines",
						  source->path));
	section.title = xstrdup(source->path);
	choose_lines(&section, function, source->first, source->last);
	*vec_push(&text->sections) = section;
}

static void add_line(sources *files, const struct hot_spot *spot, const char *path, unsigned line)
{
	if (!path || !line)
		return;
	vec_each(file, files) {
		if (!strcmp(file->path, path)) {
			file->first = MIN(file->first, line);
			file->last = MAX(file->last, line);
			file->events += spot->events;
			return;
		}
	}
	*vec_push(files) = (struct source){ spot->code.file, path, line, line, spot->events };
}

static int compare_sources(const void *a, const void *b)
{
	return ORDER(((const struct source *)b)->events, ((const struct source *)a)->events);
}

/* The profile may have been made before its lines were read. */
static void look_up_lines(const struct subject *subject, struct debug_info *info,
			  struct function *function, sources *files)
{
	source_places places = { 0 };

	vec_each(spot, &subject->spots) {
		debug_info_find(info, spot->address, &places);
		if (!places.len)
			continue;
		const struct source_place *outermost = &places.items[places.len - 1];

		add_line(files, spot, outermost->file, outermost->line);
		function->file = outermost->function_file;
		function->line = outermost->function_line;
	}
	vec_free(&places);
}

void list_source(const struct subject *subject, struct sections *text)
{
	struct function function = subject->function;
	struct debug_info *info = NULL;
	sources files = { 0 };
	char *why = NULL;

	vec_each(spot, &subject->spots)
		add_line(&files, spot, spot->file, spot->line);
	if (!files.len && !function.inlined)
		info = debug_info_open(subject->spots.items->code.file, &why);
	if (info)
		look_up_lines(subject, info, &function, &files);
	if (!files.len)
		sections_add_note(text, why ? why
					    : xstrdup("the debug information has no lines for this "
						      "function (build its file with -g)"));
	vec_sort(&files, compare_sources);
	for (size_t i = 0; i < MIN(files.len, MOST_SECTIONS); i++)
		add_section(&function, &files.items[i], text);
	vec_free(&files);
	debug_info_close(info);
}
