/* The words for an alert that fired, as the log, the table and the screen all show them. */
#pragma once

#include "model/frame.h"
#include "profile/result.h"
#include "view/cell.h"

#define FIRING_SUBJECT_SIZE 160
#define FIRING_TEXT_SIZE 400

/* The most firings of one rule in one frame that get a line each in a log or a printed table. */
#define MOST_FIRING_LINES 10

/* Writes "4821 gzip", "CPU 3", "cgroup /web" or "the machine". All these texts are untrusted. */
void firing_subject(const struct firing *firing, char text[FIRING_SUBJECT_SIZE]);

struct cell firing_value(const struct firing *firing, int width);

/* Writes, for example, "runaway: 4821 gzip has had cpu > 90 for 3.0s (now 99.5)". */
void firing_describe(const struct firing *firing, char text[FIRING_TEXT_SIZE]);

/* Calls `put` with a line for each firing and each profile, up to the limit, and one for the rest.
 */
void fired_each_line(const struct fired *fired, void (*put)(const char *line, void *context),
		     void *context);

/* Says why a rule of the frame's plan has never had a value. False if it has had one. */
bool rule_explain_lack(const struct frame *frame, size_t rule, struct error *message);

/* Names the hottest functions, or says why there are none. The caller frees the text. */
char *profile_in_brief(const struct profile *profile);
