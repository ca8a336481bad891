#include "view/command_text.h"

#include <sys/param.h>

#include "util/text.h"
#include "util/utf8.h"

#define MOST_ARGUMENTS 256
#define LEAST_NAME_WIDTH 4
/* If an argument is cut, so many bytes are kept after the point where it begins to differ. */
#define BYTES_PAST_DIFFERENCE 3

/* A word of the command line, or an option together with a plain value, such as "--id 7". */
struct argument {
	const char *start, *end;
	const char *shown; /* The folders of a path before this are left out. */
	bool is_operand;   /* It is no option, and does not follow one. */
	bool chosen;
};

struct arguments {
	struct argument items[MOST_ARGUMENTS];
	size_t count;
};

/* Bit i stands for the command line of namesake i. */
typedef uint64_t namesake_set;

void namesakes_add(struct namesakes *namesakes, const char *cmdline)
{
	if (namesakes->count == MOST_NAMESAKES)
		return;
	for (size_t i = 0; i < namesakes->count; i++)
		if (!strcmp(namesakes->cmdlines[i], cmdline))
			return;
	namesakes->cmdlines[namesakes->count++] = cmdline;
}

static namesake_set others_of(const struct command *command)
{
	namesake_set others = 0;

	for (size_t i = 0; command->namesakes && i < command->namesakes->count; i++)
		if (strcmp(command->namesakes->cmdlines[i], command->cmdline) != 0)
			others |= UINT64_C(1) << i;
	return others;
}

/* Returns the start of the last part of a path, or of the whole text if it has no slash. */
static const char *last_part(const char *start, const char *end)
{
	const char *slash = end - start > 1 ? memrchr(start, '/', (size_t)(end - start - 1)) : NULL;

	return slash ? slash + 1 : start;
}

static void split(const char *line, struct arguments *arguments)
{
	struct argument *option = NULL; /* the previous word, if it may take a value */

	arguments->count = 0;
	while (*(line += strspn(line, " ")) && arguments->count < MOST_ARGUMENTS) {
		size_t length = strcspn(line, " ");
		bool is_option = *line == '-';

		if (option && !is_option && strcspn(line, "/. ") == length) {
			option->end = line + length;
			option = NULL;
		} else {
			struct argument *argument = &arguments->items[arguments->count++];

			*argument = (struct argument){ line, line + length,
						       last_part(line, line + length),
						       .is_operand = !is_option && !option };
			option = is_option && strcspn(line, "=/ ") == length ? argument : NULL;
		}
		line += length;
	}
}

/* Whether the line has this text as whole words, or as the end of a path. */
static bool has_words(const char *line, const char *start, const char *end)
{
	size_t length = (size_t)(end - start), size = strlen(line);

	for (const char *at = line; (at = memmem(at, size - (size_t)(at - line), start, length));
	     at++)
		if ((at == line || at[-1] == ' ' || at[-1] == '/') &&
		    (!at[length] || at[length] == ' '))
			return true;
	return false;
}

static namesake_set lacking(const struct command *command, namesake_set among, const char *start,
			    const char *end)
{
	for (size_t i = 0; among && i < command->namesakes->count; i++)
		if (among >> i & 1 && has_words(command->namesakes->cmdlines[i], start, end))
			among &= ~(UINT64_C(1) << i);
	return among;
}

/* Returns how many bytes at the start of the command line all the others have too. */
static size_t shared_start(const struct command *command, namesake_set others, bool with_any)
{
	size_t shared = with_any ? 0 : SIZE_MAX;

	for (size_t i = 0; others && i < command->namesakes->count; i++) {
		const char *other = command->namesakes->cmdlines[i];
		size_t length = 0;

		if (!(others >> i & 1))
			continue;
		while (other[length] && other[length] == command->cmdline[length])
			length++;
		shared = with_any ? MAX(shared, length) : MIN(shared, length);
	}
	return shared;
}

/* Chooses the argument that the most of `others` lack, and returns those that it tells apart. */
static namesake_set choose_one(const struct command *command, struct arguments *arguments,
			       namesake_set others)
{
	size_t shared = shared_start(command, others, false);
	struct argument *best = NULL;
	namesake_set told = 0;

	/* The program's own path comes last, since the name stands for it. */
	for (size_t i = 1; i <= arguments->count && told != others; i++) {
		struct argument *argument = &arguments->items[i % arguments->count];

		if ((size_t)(argument->end - command->cmdline) < shared)
			continue;
		namesake_set set = lacking(command, others, argument->start, argument->end);

		if (__builtin_popcountll(set) > __builtin_popcountll(told) &&
		    (i < arguments->count || !told)) {
			best = argument;
			told = set;
		}
	}
	if (!best)
		return 0;
	best->chosen = true;
	while (best->shown > best->start && lacking(command, told, best->shown, best->end) != told)
		best->shown = last_part(best->start, best->shown);
	return told;
}

static void choose_telling(const struct command *command, struct arguments *arguments)
{
	namesake_set others = others_of(command);

	split(command->cmdline, arguments);
	for (namesake_set told; others && (told = choose_one(command, arguments, others));)
		others &= ~told;
}

/* Each chosen argument follows a space. Returns the width. */
static int join(const struct arguments *arguments, char text[COMMAND_TEXT_SIZE])
{
	*text = '\0';
	for (size_t i = 0; i < arguments->count; i++) {
		const struct argument *argument = &arguments->items[i];

		if (argument->chosen)
			text_append(text, COMMAND_TEXT_SIZE, " %.*s",
				    (int)(argument->end - argument->shown), argument->shown);
	}
	return display_width(text);
}

/* The room that is left goes to operands, such as the name of a script. */
static void add_operands(struct arguments *arguments, int room, char text[COMMAND_TEXT_SIZE])
{
	for (size_t i = 1; i < arguments->count; i++) {
		struct argument *argument = &arguments->items[i];

		if (argument->chosen || !argument->is_operand)
			continue;
		argument->chosen = true;
		if (join(arguments, text) > room) {
			argument->chosen = false;
			break;
		}
	}
	join(arguments, text);
}

static int width_of(const char *start, const char *end)
{
	int width = 0;

	for (int cells; start < end && *start; width += cells)
		display_next(&start, &cells);
	return width;
}

/*
 * Writes the name and then `rest`, whose part before `needed` must be in sight. The name gives way
 * first, and then the start of `rest`.
 */
static void squeeze(char text[COMMAND_TEXT_SIZE], const char *name, const char *rest,
		    const char *needed, int width)
{
	const char *ellipsis = utf8_locale() ? "…" : "~";
	const char *equals = memchr(rest, '=', (size_t)(needed - rest)), *from = rest;
	int name_width = display_width(name), cells;

	/* Of "-Dname=value", it is nearly always the value that differs. */
	if (equals && equals + 1 < needed && name_width + 1 + width_of(rest, needed) > width &&
	    !memchr(rest, ' ', (size_t)(equals - rest)))
		from = equals + 1;
	int room = MAX(width - 1 - (from > rest) - width_of(from, needed), LEAST_NAME_WIDTH);
	const char *name_end = name;

	while (*name_end && (name_width <= room || width_of(name, name_end) < room - 1))
		display_next(&name_end, &cells);
	room = width - MIN(name_width, room) - 1;
	for (int excess = width_of(from, needed) - room;
	     from < needed && excess + (from > rest) > 0; excess -= cells)
		display_next(&from, &cells);
	snprintf(text, COMMAND_TEXT_SIZE, "%.*s%s %s%s", (int)(name_end - name), name,
		 *name_end ? ellipsis : "", from > rest ? ellipsis : "", from);
}

/* Returns the end of the shortest start of `text` that no other command line has. */
static const char *end_of_difference(const struct command *command, const char *text)
{
	namesake_set others = others_of(command);
	size_t length = 1, size = strlen(text);

	for (size_t i = 0; others && i < command->namesakes->count; i++) {
		const char *other = command->namesakes->cmdlines[i];

		while (others >> i & 1 && length < size &&
		       memmem(other, strlen(other), text, length))
			length++;
	}
	/* Words that were chosen apart stand together in no line, so all of them are needed. */
	return text + (strchr(text, ' ') ? size : MIN(length + BYTES_PAST_DIFFERENCE, size));
}

static const char *fit_among_namesakes(const struct command *command, int width,
				       char text[COMMAND_TEXT_SIZE])
{
	namesake_set others = others_of(command);
	const char *all = command->cmdline + strcspn(command->cmdline, " ");
	int room = width - display_width(command->name);
	struct arguments arguments;
	char chosen[COMMAND_TEXT_SIZE];

	if (command->whole &&
	    (!others ||
	     width_of(command->cmdline, command->cmdline + shared_start(command, others, true)) +
			     BYTES_PAST_DIFFERENCE <=
		     width ||
	     display_width(command->cmdline) <= width))
		return command->cmdline;
	if (!others && !command->with_arguments)
		return command->name;
	choose_telling(command, &arguments);
	if (join(&arguments, chosen) > room && *chosen) {
		squeeze(text, command->name, chosen + 1, end_of_difference(command, chosen + 1),
			width);
		return text;
	}
	bool all_fit = display_width(all) <= room && !(arguments.count && arguments.items->chosen);

	if (!all_fit)
		add_operands(&arguments, room, chosen);
	text_copy(text, COMMAND_TEXT_SIZE, command->name);
	text_append(text, COMMAND_TEXT_SIZE, "%s", all_fit || !*chosen ? all : chosen);
	return text;
}

int command_least_width(const struct command *command)
{
	struct arguments arguments;
	char chosen[COMMAND_TEXT_SIZE];

	if (!command->cmdline || !others_of(command))
		return 0;
	choose_telling(command, &arguments);
	return display_width(command->name) + join(&arguments, chosen);
}

int command_match_width(const struct command *command)
{
	struct match match = search_text(command->cmdline, command->sought);

	if (!match.start || search_text(command->name, command->sought).start)
		return 0;
	return display_width(command->name) + 1 + width_of(match.start, match.start + match.length);
}

const char *command_fit(const struct command *command, int width, char text[COMMAND_TEXT_SIZE])
{
	if (!command->cmdline || !*command->cmdline)
		return command->name;
	const char *fitted = fit_among_namesakes(command, width, text);
	struct match shown = search_text(fitted, command->sought);
	struct match match = search_text(command->cmdline, command->sought);

	if (!match.start ||
	    (shown.start &&
	     (width_of(fitted, shown.start + shown.length) <= width || fitted == command->name)))
		return fitted;
	const char *from = match.start;

	while (from > command->cmdline && from[-1] != ' ' && from[-1] != '/')
		from--;
	squeeze(text, command->name, from, match.start + match.length, width);
	return text;
}
