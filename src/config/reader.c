/*
 * inih parses each line that is not a section header: it skips comments, finds the key, and
 * refuses anything else. As distributions build it, inih also splits lines at 200 bytes, joins
 * indented lines, cuts section names at 49 bytes, never reports an empty section, and knows no
 * quotes. So it gets one trimmed line at a time, and headers and values are read here.
 */
#include <ini.h>

#include "config/document.h"
#include "model/formula.h"
#include "util/suggest.h"
#include "util/text.h"

#define MAX_NAME 64
#define CONFIG_MAX_LINE 8192

struct reader {
	struct document *document;
	struct place place;
	char buffer[CONFIG_MAX_LINE + 1];
	char *line; /* the current line, trimmed, in `buffer` */
	bool in_events;
	struct section *section;
	bool setting_refused; /* set_key has already described the error */
	struct error *error;
};

static bool is_comment_or_end(const char *text)
{
	text += strspn(text, " \t");
	return !*text || *text == ';' || *text == '#';
}

/* If the value is one quoted string, returns the text inside the quotes; otherwise NULL. */
static char *unquote(char *value)
{
	char quote = *value;

	if (quote != '"' && quote != '\'')
		return NULL;
	for (char *end = value; (end = strchr(end + 1, quote));) {
		if (is_comment_or_end(end + 1)) {
			*end = '\0';
			return value + 1;
		}
		/* "a", "b" is a list of quoted items. */
		if (end[1 + strspn(end + 1, " \t")] == ',' && quote == '"')
			break;
	}
	return NULL;
}

enum value_kind {
	VALUE_PLAIN,
	VALUE_PROSE,
	VALUE_FORMULA,
};

static enum value_kind kind_of(enum key key)
{
	if (key == KEY_TITLE || key == KEY_HELP || key == KEY_HINT || key == KEY_RUN)
		return VALUE_PROSE;
	return key == KEY_FORMULA || key == KEY_ALERT_WHEN || key == KEY_WHEN ? VALUE_FORMULA
									      : VALUE_PLAIN;
}

/* A formula cannot end where an operand belongs, so a '#' there starts a constant's name. */
static bool starts_constant(const char *value, const char *at)
{
	const char *end = at;

	while (end > value && is_space(end[-1]))
		end--;
	const char *word = end;

	while (word > value && !is_space(word[-1]) && word[-1] != ')')
		word--;
	if (!is_alnum(at[1]))
		return false;
	/* An empty value may be followed by a comment, whose first word is no constant's name. */
	if (end == value)
		return at[strcspn(at, "_ ")] == '_' || text_iafter(at, "#slots");
	return strchr("+-*/(,&|^<>=", end[-1]) || (word > value + strspn(value, " \t") &&
						   ((end == word + 2 && text_after(word, "if")) ||
						    (end == word + 4 && text_after(word, "else"))));
}

static char *strip_value(char *value, enum value_kind kind)
{
	char *inside = unquote(value + strspn(value, " \t"));
	bool is_prose = kind == VALUE_PROSE;

	if (inside)
		return inside;
	for (char *at = value; *at; at++) {
		bool after_space = at > value && is_space(at[-1]);

		if (*at == '#' && kind == VALUE_FORMULA && starts_constant(value, at))
			continue;
		/*
		 * ';' and '#' start a comment, except within prose and in names such as cycles#2.
		 */
		if ((*at == ';' && (after_space || !is_prose)) ||
		    (*at == '#' && (after_space || (!is_prose && !is_digit(at[1]))))) {
			*at = '\0';
			break;
		}
	}
	return text_trim(value);
}

static bool check_name(const char *name, enum section_kind kind, struct error *error)
{
	bool in_formulas = kind == SECTION_METRIC || kind == SECTION_EVENTS;

	if (strlen(name) > MAX_NAME)
		return fail(error, "the name \"%.20s...\" is longer than %d bytes", name, MAX_NAME);
	if (in_formulas && (!formula_is_name(name) || strchr(name, ':')))
		return fail(
			error,
			"formulas could not refer to \"%s\" (start with a letter, and use letters, digits and _)",
			name);
	return true;
}

static bool start_section(struct reader *reader, char *name)
{
	char *end = strchr(name, ']');

	if (!end)
		return fail(reader->error, "the section header lacks its closing \"]\"");
	if (!is_comment_or_end(end + 1))
		return fail(reader->error,
			    "text follows the section header (move it to its own line)");
	*end = '\0';
	name = text_trim(name);
	const char *kind_name = strsep(&name, " \t");
	int kind = suggest_choice(kind_name, section_kind_names, "section", reader->error);

	if (kind < 0)
		return false;
	const char *own_name = name ? strip_value(name, VALUE_PROSE) : "";
	bool named = kind != SECTION_PTOP && kind != SECTION_EVENTS;

	if (named != (*own_name != '\0'))
		return fail(reader->error,
			    named ? "the section needs a name: write [%s NAME]"
				  : "the section takes no name: write [%s]",
			    section_kind_names[kind]);
	reader->in_events = kind == SECTION_EVENTS;
	if (reader->in_events)
		return true;
	reader->section = document_section(reader->document, (enum section_kind)kind, own_name,
					   reader->place);
	return check_name(own_name, (enum section_kind)kind, reader->error);
}

static bool set_key(struct reader *reader, const char *name)
{
	char *value = reader->line + strcspn(reader->line, "=:") + 1;
	struct section *section = reader->section;
	enum key key = KEY_EVENTS;

	if (!*name)
		return fail(reader->error, "the line has no key before its \"%c\"", value[-1]);
	if (reader->in_events) {
		if (!check_name(name, SECTION_EVENTS, reader->error))
			return false;
		section = document_section(reader->document, SECTION_EVENTS, name, reader->place);
	} else if (!section) {
		return fail(reader->error,
			    "\"%s\" is in no section (put a header such as [ptop] above it)", name);
	} else if (!section_find_key(section, name, &key, reader->error)) {
		return false;
	}
	return section_set(section, key, strip_value(value, kind_of(key)), reader->place,
			   reader->error);
}

static int handle_setting(void *context, const char *section, const char *name, const char *value)
{
	struct reader *reader = context;

	(void)section;
	(void)value;
	reader->setting_refused = !set_key(reader, name);
	return !reader->setting_refused;
}

static bool read_line(struct reader *reader, const char *text, size_t length)
{
	char start[INI_MAX_LINE - 4]; /* short enough that inih does not split it */

	if (length > CONFIG_MAX_LINE)
		return fail(reader->error, "the line is longer than %d bytes (shorten it)",
			    CONFIG_MAX_LINE);
	text_copy(reader->buffer, length + 1, text);
	reader->line = text_trim(reader->buffer);
	if (*reader->line == '[')
		return start_section(reader, reader->line + 1);
	text_copy(start, sizeof(start), reader->line);
	if (!ini_parse_string(start, handle_setting, reader))
		return true;
	if (!reader->setting_refused)
		error_set(reader->error,
			  "expected KEY = VALUE, not \"%.40s\" (a value stays on one line)",
			  reader->line);
	return false;
}

static bool read_lines(struct reader *reader, const char *text, bool skips_errors)
{
	bool whole = true;

	*vec_push(&reader->document->files) = (char *)reader->place.file;
	while (*text) {
		size_t length = strcspn(text, "\r\n");

		reader->place.line++;
		if (!read_line(reader, text, length)) {
			if (!skips_errors)
				return fail_at(reader->place, reader->error);
			whole = false;
			/* The keys under a damaged header must not go to the section before it. */
			if (memchr(text, '[', length) || memchr(text, ']', length))
				reader->section = NULL;
		}
		text += length;
		text += text_after(text, "\r\n") ? 2 : *text != '\0';
	}
	return whole;
}

bool reader_merge_text(struct document *document, const char *file, const char *text, bool built_in,
		       struct error *error)
{
	struct reader reader = {
		.document = document,
		.place = { .file = xstrdup(file), .built_in = built_in },
		.error = error,
	};

	return read_lines(&reader, text, false);
}

bool reader_salvage_text(struct document *document, const char *text)
{
	struct error ignored;
	struct reader reader = { .document = document,
				 .place.file = xstrdup(""),
				 .error = &ignored };

	return read_lines(&reader, text, true);
}
