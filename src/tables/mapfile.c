#include "tables/mapfile.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "counter/cpu_id.h"
#include "util/text.h"

#define MAX_ROWS 2000
#define MAX_LINE 512
#define MAX_REPETITIONS 4

enum match {
	NO_MATCH,
	MATCH,
	BAD_ROW,
};

static size_t count_of(const char *text, const char *characters)
{
	size_t count = 0;

	for (; *text; text++)
		count += strchr(characters, *text) != NULL;
	return count;
}

/* The stepping is a fourth part. Dashes within square brackets make ranges, and not parts. */
static bool names_stepping(const char *pattern)
{
	int depth = 0, dashes = 0;

	for (; *pattern; pattern++) {
		depth += (*pattern == '[') - (*pattern == ']');
		dashes += *pattern == '-' && !depth;
	}
	return dashes >= 3;
}

static enum match match_x86(const char *pattern, const char *id)
{
	char whole[MAX_LINE + 8];
	regex_t expression;

	/* Counted or nested repetitions, and back-references, can keep regcomp busy for hours. */
	if (strpbrk(pattern, "{\\") || count_of(pattern, "+*") > MAX_REPETITIONS)
		return BAD_ROW;
	snprintf(whole, sizeof(whole), "^(%s)$", pattern);
	if (regcomp(&expression, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB))
		return BAD_ROW;
	bool matched = !regexec(&expression, id, 0, NULL, 0);

	regfree(&expression);
	return matched ? MATCH : NO_MATCH;
}

static enum match match_row(char *line, const char *id, struct mapfile_row *row)
{
	const char *pattern = strsep(&line, ",");
	const char *version = strsep(&line, ",");
	const char *folder = strsep(&line, ",");
	char model[CPU_ID_SIZE];

	if (!folder || !*folder || strstr(folder, "..") || strlen(folder) >= sizeof(row->folder))
		return BAD_ROW;
	text_copy(row->version, sizeof(row->version), version);
	text_copy(row->folder, sizeof(row->folder), folder);
	if (cpu_id_is_arm(id))
		return cpu_id_arm_matches(id, pattern) ? MATCH : NO_MATCH;
	cpu_id_of_model(id, model);
	row->by_stepping = names_stepping(pattern);
	return match_x86(pattern, row->by_stepping ? id : model);
}

bool mapfile_find(const char *text, const char *cpu_id, struct mapfile_row *row,
		  struct error *error)
{
	*row = (struct mapfile_row){ 0 };
	for (int number = 1; *text; number++) {
		size_t length = strcspn(text, "\n");
		char copy[MAX_LINE];

		if (number > MAX_ROWS)
			return fail(error, "mapfile.csv has over %d lines", MAX_ROWS);
		snprintf(copy, sizeof(copy), "%.*s", (int)length, text);
		char *line = text_trim(copy);
		enum match match = !*line || *line == '#'   ? NO_MATCH
				   : length >= sizeof(copy) ? BAD_ROW
							    : match_row(line, cpu_id, row);

		if (match == MATCH)
			return true;
		if (match == BAD_ROW)
			return fail(error, "mapfile.csv:%d: expected PATTERN,VERSION,FOLDER,TYPE",
				    number);
		text += length + (text[length] == '\n');
	}
	return fail(error, "it has no tables for the CPU %s (a later Linux may have them)", cpu_id);
}
