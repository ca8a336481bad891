/*
 * Writes untrusted text, such as a task's name, in each file format. The result is valid UTF-8 in
 * every locale: an invalid byte becomes U+FFFD, and a control character becomes '?' except in
 * JSON. For text that goes to a terminal, see display_print in util/utf8.h.
 */
#pragma once

#include <stdio.h>

/* Writes one field as RFC 4180 does, in quotes only if it needs them. */
void escape_csv(FILE *out, const char *text, const char *separator);

/* These two include the surrounding quotes. */
void escape_json(FILE *out, const char *text);
void escape_prometheus_label(FILE *out, const char *text);

/* Writes the text of an element, or an attribute's value without its quotes. */
void escape_xml(FILE *out, const char *text);

/* Writes one function's name in a folded stack, where ';' separates the names. */
void escape_folded(FILE *out, const char *text);
