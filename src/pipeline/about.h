/* What a recording says about its machine and options: gathering it, and showing it as a page. */
#pragma once

#include "doctor/diagnosis.h"
#include "pipeline/options.h"
#include "store/recording.h"
#include "util/page.h"

void about_init(struct about *about, const struct options *options, const struct facts *facts);

/* These two fill the parts that the options decide: the rows to show, and what is watched. */
void about_view(struct about *about, const struct options *options);
void about_targets(struct about *about, const struct options *options);

void about_diagnosis(struct about *about, const struct diagnosis *diagnosis);

/* The machine, the frames, and each event as it stood in this frame. */
void about_page(struct page *page, const struct recorded_tick *recorded,
		const struct extent *extent);

/* Adds the files of a folder, or the recordings that were joined, and the gaps between them. */
void about_parts(struct page *page, const struct byte_store *store, uint64_t delay_ns);

#define GAP_TEXT_SIZE 160

void describe_gap(char *text, size_t size, struct gap gap);
