/* The lines above the Functions pane, which say what the samples are and what they lack. */
#pragma once

#include "profile/result.h"
#include "tui/pen.h"
#include "util/page.h"

/* `profile` is NULL until the first samples have come. */
void profile_draw_headline(const struct profile *profile, struct pen pen);

/* Takes the lines that it uses from the top of `area`. If it leaves notes out, it offers `m`. */
void profile_draw_notes(const struct page *notes, bool all, struct area *area);
