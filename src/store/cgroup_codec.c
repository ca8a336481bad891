#include "store/cgroup_codec.h"

enum {
	TAG_CGROUP = 1, /* in a list, or added to one */
	TAG_REMOVED = 2,
};

static void code_cgroup(struct repetition *all, struct cgroup_note *note)
{
	struct codec codec = codec_enter_next(all);

	CODE_NUMBER(&codec, 1, note->id);
	CODE_NUMBER(&codec, 2, note->parent_id);
	code_text(&codec, 3, &note->path, false);
	codec_leave(&codec);
}

void cgroups_encode(bytes *out, const struct tick *tick)
{
	struct repetition all = { .rest = { .out = out }, .tag = TAG_CGROUP };

	vec_each(note, &tick->cgroups)
		code_cgroup(&all, note);
}

/* The collector keeps cgroups in order of arrival, so one pass pairs them with the base's. */
void cgroups_encode_changes(bytes *out, struct span list, struct span base)
{
	size_t opened = field_open(out, TAG_REMOVED);
	struct wire_field before, now;

	for (uint64_t kept = 0; take_field(&base, TAG_CGROUP, &before);) {
		struct span rest = list;

		if (take_field(&rest, TAG_CGROUP, &now) && span_equal(now.span, before.span)) {
			list = rest;
			kept++;
		} else {
			put_varint(out, kept);
			kept = 0;
		}
	}
	field_close(out, opened);
	put_bytes(out, list);
}

static void add_cgroups(struct tick *tick, struct span list, struct span removed, size_t limit,
			struct decoding *decoding)
{
	struct codec codec = { .in = list, .decoding = decoding };
	struct repetition all = codec_repeat(&codec, TAG_CGROUP, 0, SIZE_MAX);
	uint64_t kept = 0;
	bool removes = take_varint(&removed, &kept);

	for (size_t i = 0; i < all.count && !decoding->fault; i++) {
		if (removes && !kept--) {
			codec_enter_next(&all);
			removes = take_varint(&removed, &kept);
		} else if (tick->cgroups.len < limit) {
			code_cgroup(&all, vec_push(&tick->cgroups));
		} else {
			decoding_fail(decoding, "a list is longer than the limit");
		}
	}
	if (removes || removed.len)
		decoding_fail(decoding, "the changes to the cgroups are malformed");
	codec_leave(&codec);
}

void cgroups_decode(struct tick *tick, struct span base, struct span changes, size_t limit,
		    struct decoding *decoding)
{
	add_cgroups(tick, base, find_field(changes, TAG_REMOVED).span, limit, decoding);
	add_cgroups(tick, changes, (struct span){ NULL, 0 }, limit, decoding);
}
