/* What a profile must say about a target of many processes, and about waits. */
#pragma once

#include "profile/result.h"
#include "profile/sample_source.h"

void profile_note_target(struct profile *profile, const struct sample_source_facts *facts);
