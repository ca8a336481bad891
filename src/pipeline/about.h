/* What a recording says about its machine and options: gathering it, and showing it as a page. */
#pragma once

#include "doctor/diagnosis.h"
#include "pipeline/options.h"
#include "store/recording.h"
#include "util/page.h"

void about_init(struct about *about, const struct options *options, const struct facts *facts);
void about_diagnosis(struct about *about, const struct diagnosis *diagnosis);

/* The machine, the frames, and each event as it stood in this frame. */
void about_page(struct page *page, const struct recorded_tick *recorded,
		const struct extent *extent);
