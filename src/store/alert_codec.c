#include "store/alert_codec.h"

#include <math.h>

enum {
	TAG_FIRING = 1,
	TAG_SUMMARY = 2,
	TAG_PROFILE = 3,
};

static const struct vocabulary rule_scope_words = { rule_scope_names, RULE_SCOPES, RULE_TASK,
						    RULE_MACHINE };

static void code_firing(struct codec *codec, struct firing *firing)
{
	code_text(codec, 1, &firing->alert, false);
	code_text(codec, 2, &firing->when, false);
	CODE_WORD(codec, 3, firing->scope, &rule_scope_words);
	CODE_NUMBER(codec, 4, firing->time_ns);
	CODE_NUMBER(codec, 5, firing->pid);
	CODE_NUMBER(codec, 6, firing->cpu);
	code_text(codec, 7, &firing->name, false);
	code_real(codec, 8, &firing->value.number);
	CODE_WORD(codec, 9, firing->value.status, &status_words);
	CODE_NUMBER(codec, 10, firing->held_ns);
	CODE_NUMBER(codec, 11, firing->left_out);
	CODE_FLAG(codec, 12, firing->profiled);
	codec_leave(codec);
}

static void put_firing(bytes *out, struct firing firing)
{
	struct repetition all = { .rest = { .out = out }, .tag = TAG_FIRING };
	struct codec codec = codec_enter_next(&all);

	code_firing(&codec, &firing);
}

static void read_firing(struct codec codec, struct firing *firing)
{
	code_firing(&codec, firing);
	if (!isfinite(firing->value.number) || !value_known(firing->value) ||
	    firing->time_ns >= INT64_MAX || firing->pid < 0 || firing->cpu < 0)
		decoding_fail(codec.decoding, "an alert's numbers are out of range");
}

void firings_encode(bytes *out, const struct fired *fired)
{
	vec_each(firing, &fired->firings)
		put_firing(out, *firing);
}

void kept_profile_encode(bytes *out, const struct kept_profile *profile)
{
	char *summary = profile->summary;

	put_firing(out, profile->firing);
	code_text(&(struct codec){ .out = out }, TAG_SUMMARY, &summary, false);
	put_bytes_field(out, TAG_PROFILE, (struct span){ profile->data, profile->size });
}

bool firings_decode(struct fired *fired, struct span message, struct decoding *decoding)
{
	struct codec codec = { .in = message, .decoding = decoding };
	size_t before = fired->firings.len;

	decoding->fault = NULL;
	codec_leave(&codec);
	struct repetition all = codec_repeat(&codec, TAG_FIRING, 0,
					     (size_t)MAX_RULES * MAX_FIRINGS_OF_A_RULE - before);

	for (size_t i = 0; i < all.count; i++)
		read_firing(codec_enter_next(&all), vec_push(&fired->firings));
	while (decoding->fault && fired->firings.len > before)
		firing_done(&fired->firings.items[--fired->firings.len]);
	return !decoding->fault;
}

bool kept_profile_decode(struct fired *fired, struct span message, struct decoding *decoding)
{
	struct codec codec = { .in = message, .decoding = decoding };
	struct span data = find_field(message, TAG_PROFILE).span;
	struct kept_profile profile = { .size = data.len };

	decoding->fault = NULL;
	if (data.len > MAX_KEPT_PROFILE_BYTES || fired->profiles.len >= MAX_PROFILES_IN_A_FRAME)
		return decoding_fail(decoding, "a frame's profiles are past the limit");
	codec_leave(&codec);
	read_firing(codec_enter(&codec, TAG_FIRING), &profile.firing);
	code_text(&codec, TAG_SUMMARY, &profile.summary, false);
	if (decoding->fault) {
		kept_profile_done(&profile);
		return false;
	}
	if (data.len)
		profile.data = memcpy(xcalloc(data.len, 1), data.at, data.len);
	*vec_push(&fired->profiles) = profile;
	return true;
}
