#include "store/cgroup_codec.h"

#include "store/bounds.h"

enum {
	TAG_CGROUP = 1, /* in a list, or added to one */
	TAG_REMOVED = 2,
	TAG_REVISION = 3,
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
void cgroups_encode_changes(bytes *out, struct span list, const struct cgroup_base *base)
{
	struct span earlier = span_of(&base->list);
	struct wire_field before, now;

	put_number_field(out, TAG_REVISION, base->revision);
	size_t opened = field_open(out, TAG_REMOVED);

	for (uint64_t kept = 0; take_field(&earlier, TAG_CGROUP, &before);) {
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

bool cgroups_apply_changes(bytes *list, struct span changes, const struct cgroup_base *base)
{
	struct span earlier = span_of(&base->list);
	struct span removed = find_field(changes, TAG_REMOVED).span;
	struct wire_field cgroup;
	uint64_t kept;

	if (!message_is_whole(changes) ||
	    find_field(changes, TAG_REVISION).number != base->revision)
		return false;
	while (take_varint(&removed, &kept))
		do {
			if (!take_field(&earlier, TAG_CGROUP, &cgroup))
				return false;
			if (kept)
				put_bytes_field(list, TAG_CGROUP, cgroup.span);
		} while (kept--);
	put_bytes(list, earlier);
	while (take_field(&changes, TAG_CGROUP, &cgroup))
		put_bytes_field(list, TAG_CGROUP, cgroup.span);
	return !removed.len && list->len <= MAX_RECORD_BYTES;
}

bool cgroups_revise(struct cgroup_base *base, struct span changes)
{
	bytes list = { 0 };

	if (!cgroups_apply_changes(&list, changes, base)) {
		vec_free(&list);
		return false;
	}
	vec_free(&base->list);
	*base = (struct cgroup_base){ list, base->revision + 1 };
	return true;
}

void cgroups_decode(struct tick *tick, struct span list, size_t limit, struct decoding *decoding)
{
	struct codec codec = { .in = list, .decoding = decoding };
	struct repetition all = codec_repeat(&codec, TAG_CGROUP, 0, limit);

	for (size_t i = 0; i < all.count; i++)
		code_cgroup(&all, vec_push(&tick->cgroups));
	codec_leave(&codec);
}
