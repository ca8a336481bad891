/* Summary records. Each stands after the frames that it describes, and before a key or the end. */
#pragma once

#include "model/span_summary.h"
#include "store/codec.h"
#include "store/record.h"

/* `time_ns` is the time in the record's header, from which the summary's own are counted. */
void summary_encode(bytes *out, const struct span_summary *summary, uint64_t time_ns);

/* Fills an empty summary from untrusted bytes. On failure it sets `decoding->fault`. */
bool summary_decode(struct span_summary *summary, struct span message, uint64_t time_ns,
		    struct decoding *decoding);

/*
 * Looks for the summary of frame `number`, and puts it in `summary`, which it clears first. Returns
 * whether there is one. Either way, the answer holds for all frames from that one to before `*end`.
 */
bool summary_find(struct byte_store *store, uint64_t number, struct span_summary *summary,
		  uint64_t *end);
