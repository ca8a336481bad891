#include "output/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/escape.h"
#include "util/clock.h"

static FILE *begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		putc_unlocked(',', json->out);
	json->needs_comma = true;
	if (key) {
		escape_json(json->out, key);
		putc_unlocked(':', json->out);
	}
	return json->out;
}

void json_open(struct json *json, const char *key, char bracket)
{
	putc_unlocked(bracket, begin_value(json, key));
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	putc_unlocked(bracket, json->out);
	json->needs_comma = true;
}

void json_null(struct json *json, const char *key)
{
	fputs("null", begin_value(json, key));
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (text)
		escape_json(begin_value(json, key), text);
	else
		json_null(json, key);
}

void json_whole(struct json *json, const char *key, uint64_t number)
{
	fprintf(begin_value(json, key), "%" PRIu64, number);
}

void json_bool(struct json *json, const char *key, bool truth)
{
	fputs(truth ? "true" : "false", begin_value(json, key));
}

void format_real(char text[NUMBER_TEXT_SIZE], double number)
{
	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, NUMBER_TEXT_SIZE, "%.*g", digits, number);
		if (strtod(text, NULL) == number)
			break;
	}
}

void json_real(struct json *json, const char *key, double number)
{
	char text[NUMBER_TEXT_SIZE];

	format_real(text, number);
	fputs(isfinite(number) ? text : "null", begin_value(json, key));
}

void format_seconds(char text[NUMBER_TEXT_SIZE], uint64_t ns, int decimals)
{
	snprintf(text, NUMBER_TEXT_SIZE, "%" PRIu64 ".%09" PRIu64, ns / NS_PER_S, ns % NS_PER_S);
	text[strlen(text) - (size_t)(9 - decimals)] = '\0';
}

void json_seconds(struct json *json, const char *key, uint64_t ns, int decimals)
{
	char text[NUMBER_TEXT_SIZE];

	format_seconds(text, ns, decimals);
	fputs(text, begin_value(json, key));
}
