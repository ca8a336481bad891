/* Marks a profile with whatever its samples leave out. */
#pragma once

#include "profile/object.h"
#include "profile/result.h"
#include "profile/sample_feed.h"

/* Sets its event, losses and status. Its samples must have been counted. */
void notes_add_facts(struct profile *profile, const struct sample_feed_facts *facts);
void notes_add_unnamed(struct profile *profile, const struct object *object);
