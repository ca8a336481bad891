#include "config/values.h"

#include "counter/event_list.h"
#include "util/text.h"

static const char *comma_hint(const char *text)
{
	return strchr(text, ',') ? " (write decimals with a point)" : "";
}

bool parse_delay(const char *text, double *seconds, struct error *error)
{
	if (text_to_double(text, seconds) && *seconds >= MIN_DELAY && *seconds <= MAX_DELAY)
		return true;
	return fail(error, "the delay must be a number of seconds from %g to %d, not \"%.40s\"%s",
		    MIN_DELAY, MAX_DELAY, text, comma_hint(text));
}

/* Parses a number, with or without a percent sign. */
static bool parse_amount(const char *text, double *number)
{
	char copy[64];
	size_t length = strlen(text);

	if (length >= sizeof(copy))
		return false;
	text_copy(copy, length + (!length || text[length - 1] != '%'), text);
	return text_to_double(text_trim(copy), number);
}

bool parse_percent(const char *text, double *percent, struct error *error)
{
	return (parse_amount(text, percent) && *percent >= 0) ||
	       fail(error, "expected a percentage, not \"%.40s\"%s", text, comma_hint(text));
}

bool parse_whole(const char *text, long least, long most, long *number, struct error *error)
{
	return text_to_long(text, least, most, number) ||
	       fail(error, "expected a whole number from %ld to %ld, not \"%.40s\"", least, most,
		    text);
}

bool means_none(const char *text)
{
	return !*text || text_iequal(text, "none");
}

bool parse_size(const char *text, size_t *size, struct error *error)
{
	char *end;
	double amount = strtod(text, &end), unit = text_size_unit(end + strspn(end, " "));
	double bytes = end != text && unit > 0 ? amount * unit : -1;

	if (means_none(text) || !strcmp(text, "0"))
		bytes = 0;
	if (!(bytes >= 0 && bytes <= 1 << 30))
		return fail(error, "expected a size up to 1G, such as 512K or 4M, not \"%.40s\"%s",
			    text, comma_hint(text));
	*size = (size_t)bytes;
	return true;
}

bool parse_threshold(const char *text, struct threshold *threshold, struct error *error)
{
	*threshold = (struct threshold){ .comparison = COMPARE_NEVER };
	if (means_none(text))
		return true;
	for (int comparison = COMPARE_AT_LEAST; comparison > COMPARE_NEVER; comparison--) {
		const char *limit =
			text_after(text, comparison_symbol((enum comparison)comparison));

		threshold->comparison = (enum comparison)comparison;
		if (limit && parse_amount(limit, &threshold->limit))
			return true;
	}
	return fail(error, "expected a threshold such as \"< 0.5\" or \"> 10\", not \"%.40s\"%s",
		    text, comma_hint(text));
}

char *without_quotes(const char *text)
{
	char *copy = xstrdup(text);
	char *out = copy;

	for (; *text; text++)
		if (*text != '"' && *text != '\'')
			*out++ = *text;
	*out = '\0';
	return copy;
}

bool parse_list(const char *text, string_list *names, struct error *error)
{
	char *plain = without_quotes(text);
	struct event_list list = { .at = plain };
	struct event_list_item item;
	int result;

	while ((result = event_list_next(&list, &item, error)) > 0)
		*vec_push(names) = xstrdup(item.name);
	free(plain);
	return !result && (names->len || fail(error, "the list is empty (name at least one item)"));
}

bool parse_scopes(const char *text, unsigned *scopes, struct error *error)
{
	static const char *const choices[] = { [SCOPE_TASK] = "task", [SCOPE_CPU] = "cpu", NULL };
	string_list names = { 0 };
	bool valid = parse_list(text, &names, error);

	*scopes = 0;
	vec_each(name, &names) {
		int scope = valid ? suggest_choice(*name, choices, "scope", error) : -1;

		valid = scope >= 0;
		*scopes |= valid ? SCOPE_BIT(scope) : 0;
		free(*name);
	}
	vec_free(&names);
	return valid;
}

bool parse_switch(const char *text, bool *on, struct error *error)
{
	static const char *const words[] = { "no", "yes", "off", "on", "false", "true", "0", "1" };

	for (size_t i = 0; i < ARRAY_LEN(words); i++) {
		*on = i % 2;
		if (text_iequal(text, words[i]))
			return true;
	}
	return fail(error, "expected yes or no, not \"%.40s\"", text);
}

const char *parse_order(const char *text, bool *reversed)
{
	*reversed = *text == '-';
	text += *text == '-' || *text == '+';
	return *text && !text_iequal(text, "auto") ? text : NULL;
}

const char *const view_names[] = { "tasks", "cpus", "cgroups", "sockets", NULL };

bool check_choice_setting(enum key key, const char *text, struct error *error)
{
	bool on;

	if (key == KEY_VIEW)
		return suggest_choice(text, view_names, "view", error) >= 0;
	return key < KEY_TREE || key > KEY_FULL_COMMAND || parse_switch(text, &on, error);
}

char *with_commas(const char *text)
{
	char *copy = xcalloc(2 * strlen(text) + 1, 1), *out = copy;

	for (const char *at = text; *at; at++) {
		char next = at[strspn(at, " \t")];

		if (is_space(*at) && at > text && !strchr(", \t{", at[-1]) && !strchr(",}", next))
			*out++ = ',';
		*out++ = *at;
	}
	return copy;
}
