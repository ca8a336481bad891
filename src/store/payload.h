/*
 * The payloads of records. A key (a key frame, as in video) holds everything that changes slowly. A
 * frame holds one tick and its differences from the key, and depends on no other frame.
 */
#pragma once

#include "store/about.h"
#include "store/cgroup_codec.h"
#include "store/sample_codec.h"
#include "store/task_codec.h"

struct key_payload {
	struct about about;
	struct tick_summary engine; /* only the engine's name and reasons */
	struct input_order order;
	struct plan *plan;
	bytes plan_message;
	struct cgroup_base cgroups;
	task_list tasks;
};

/* Writes the first part of a key, which is everything but its tasks and cgroups. */
void payload_put_key_start(bytes *out, const struct about *about, const struct frame *frame,
			   struct span plan);
void payload_put_tables(bytes *out, const struct frame *frame, struct span cgroups);

struct frame_sizes {
	size_t incompressible_at; /* the offset of the low bits, which do not compress */
	size_t repeated_text;     /* bytes of text that each frame repeats until the next key */
	size_t repeated_cgroups;  /* the same, until the next revision of the cgroups */
};

/* The bases are the key's tasks and its list of cgroups. */
struct frame_sizes payload_put_frame(bytes *out, const struct frame *frame, const struct tick *tick,
				     const task_list *base, struct span cgroups,
				     const struct cgroup_base *base_cgroups);

/* Whether a reader would accept a frame of this size. */
bool payload_within_limits(const struct frame *frame, const struct tick *tick, size_t base_tasks);

/* These two accept untrusted bytes. On failure they set `decoding->fault`. */
struct key_payload *payload_read_key(struct span message, struct decoding *decoding);
bool payload_read_frame(struct tick *tick, struct span message, const struct key_payload *key,
			struct decoding *decoding);
void key_payload_free(struct key_payload *key);
