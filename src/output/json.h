/* A streaming JSON writer: exact 64-bit numbers, always valid UTF-8, no allocation. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define NUMBER_TEXT_SIZE 32
#define JSON_NULL ((double)NAN) /* json_real writes this as null. */

struct json {
	FILE *out;
	bool needs_comma;
};

/* In each, `key` is NULL outside an object. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
void json_string(struct json *json, const char *key, const char *text); /* NULL gives null */
void json_whole(struct json *json, const char *key, uint64_t number);
void json_real(struct json *json, const char *key, double number);
void json_bool(struct json *json, const char *key, bool truth);
void json_null(struct json *json, const char *key);

/* Writes nanoseconds as seconds, truncated to that many decimals. */
void json_seconds(struct json *json, const char *key, uint64_t ns, int decimals);

/* Formats with the fewest digits, from 15 on, that read back as the same number. */
void format_real(char text[NUMBER_TEXT_SIZE], double number);
void format_seconds(char text[NUMBER_TEXT_SIZE], uint64_t ns, int decimals);
