#include "profile/stored.h"

#include <math.h>
#include <sys/param.h>

#include "model/firing.h"
#include "store/codec.h"

#define ROOM_FOR_WHOLE_STACKS (MAX_KEPT_PROFILE_BYTES * 3 / 4)
#define ROOM_FOR_FUNCTIONS (MAX_KEPT_PROFILE_BYTES - (32 << 10))
#define LONGEST_TEXT 1024
#define MOST_NOTES 16
#define MOST_FUNCTIONS 32768 /* more than can be written, each with a name of its own */
#define MOST_LEVELS 4096
#define MOST_EVENTS (UINT64_C(1) << 62)

/* Each list is counted from 1 in the order of writing, and 0 refers to nothing. */
enum {
	TAG_FACTS = 1,
	TAG_NOTE = 2,
	TAG_TEXT = 3,
	TAG_FUNCTION = 4,
	TAG_STACK = 5,
};

#define TAG_FUNCTIONS_OF_STACK 9

struct stored_function {
	uint64_t symbol, object, file;
	struct function function;
};

struct stored_stack {
	struct weight weight;
	uint64_t process;
	pid_t pid;
	bool cut;
};

static void code_facts(const struct codec *outer, struct profile *profile)
{
	struct codec codec = codec_enter(outer, TAG_FACTS);
	double whole_stacks = isnan(profile->whole_stacks) ? -1 : profile->whole_stacks;

	code_buffer(&codec, 1, profile->event, sizeof(profile->event));
	CODE_WORD(&codec, 2, profile->mode, &mode_words);
	CODE_NUMBER(&codec, 3, profile->frequency);
	CODE_NUMBER(&codec, 4, profile->period);
	CODE_NUMBER(&codec, 5, profile->duration_ns);
	CODE_NUMBER(&codec, 6, profile->lost);
	CODE_NUMBER(&codec, 7, profile->throttles);
	code_real(&codec, 8, &profile->coverage);
	CODE_WORD(&codec, 9, profile->status, &status_words);
	CODE_FLAG(&codec, 10, profile->off_cpu);
	CODE_FLAG(&codec, 11, profile->in_nanoseconds);
	code_real(&codec, 12, &whole_stacks);
	profile->whole_stacks = whole_stacks < 0 ? (double)NAN : fmin(whole_stacks, 1);
	profile->coverage = fmax(0, fmin(profile->coverage, 1));
	codec_leave(&codec);
}

static void code_function(struct codec codec, struct stored_function *stored)
{
	CODE_NUMBER(&codec, 1, stored->symbol);
	CODE_NUMBER(&codec, 2, stored->object);
	CODE_NUMBER(&codec, 3, stored->file);
	CODE_NUMBER(&codec, 4, stored->function.line);
	CODE_FLAG(&codec, 5, stored->function.named);
	CODE_FLAG(&codec, 6, stored->function.kernel);
	CODE_FLAG(&codec, 7, stored->function.inlined);
	CODE_FLAG(&codec, 8, stored->function.has_offset);
	CODE_NUMBER(&codec, 9, stored->function.offset);
	codec_leave(&codec);
}

static void code_stack(struct codec *codec, struct stored_stack *stored)
{
	CODE_NUMBER(codec, 1, stored->weight.samples);
	CODE_NUMBER(codec, 2, stored->weight.events);
	CODE_NUMBER(codec, 3, stored->weight.readings);
	CODE_NUMBER(codec, 4, stored->weight.cycles);
	CODE_NUMBER(codec, 5, stored->weight.instructions);
	CODE_NUMBER(codec, 6, stored->process);
	CODE_NUMBER(codec, 7, stored->pid);
	CODE_FLAG(codec, 8, stored->cut);
}

struct writer {
	struct codec codec;
	VEC(struct span) texts;
	uint64_t *functions; /* the number that each of the profile's has been given, or 0 */
	uint64_t function_count;
};

static uint64_t put_text(struct writer *writer, const char *text)
{
	if (!text)
		return 0;
	struct span span = text_span(text, LONGEST_TEXT);

	for (size_t i = 0; i < writer->texts.len; i++)
		if (span_equal(writer->texts.items[i], span))
			return i + 1;
	*vec_push(&writer->texts) = span;
	put_bytes_field(writer->codec.out, TAG_TEXT, span);
	return writer->texts.len;
}

static uint64_t put_function(struct writer *writer, const struct function *function)
{
	uint64_t *number = &writer->functions[function->index];
	struct stored_function stored = { .function = *function };

	if (*number)
		return *number;
	stored.symbol = put_text(writer, function->symbol);
	stored.object = put_text(writer, function->object);
	stored.file = put_text(writer, function->file);
	code_function(codec_enter(&writer->codec, TAG_FUNCTION), &stored);
	return *number = ++writer->function_count;
}

/* Stacks that differ only in addresses or pids, with the first standing for all. */
struct merged_stack {
	const struct profile_stack *stack;
	struct weight weight;
	size_t first, depth; /* the frames that are kept */
	pid_t pid;
};

typedef VEC(struct merged_stack) merged_stacks;

/* If the stack does not fit in the room, everything that was written for it is taken back. */
static bool put_stack(struct writer *writer, const struct profile *profile,
		      const struct merged_stack *merged, size_t room)
{
	const struct profile_stack *stack = merged->stack;
	struct writer before = *writer;
	size_t length = writer->codec.out->len;
	struct stored_stack stored = { merged->weight, put_text(writer, stack->process),
				       merged->pid, stack->cut || merged->depth < stack->depth };
	bytes frames = { 0 };

	for (size_t i = 0; i < merged->depth; i++)
		put_varint(&frames,
			   put_function(writer, stack->frames[merged->first + i]->function));
	struct codec codec = codec_enter(&writer->codec, TAG_STACK);

	code_stack(&codec, &stored);
	put_bytes_field(codec.out, TAG_FUNCTIONS_OF_STACK, span_of(&frames));
	codec_leave(&codec);
	vec_free(&frames);
	if (codec.out->len <= room)
		return true;
	codec.out->len = length;
	writer->texts.len = before.texts.len;
	writer->function_count = before.function_count;
	for (size_t i = 0; i < profile->functions.len; i++)
		writer->functions[i] *= writer->functions[i] <= writer->function_count;
	return false;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct merged_stack *a = left, *b = right;

	return ORDER(b->weight.events, a->weight.events);
}

static merged_stacks merge_stacks(const struct profile *profile)
{
	merged_stacks all = { 0 };
	struct merged_stack *last = NULL;

	vec_each(each, &profile->stacks) {
		const struct profile_stack *stack = *each;

		if (!last || stack_compare_names(last->stack, stack) ||
		    last->stack->cut != stack->cut) {
			last = vec_push(&all);
			*last = (struct merged_stack){ .stack = stack,
						       .depth = MIN(stack->depth, MOST_LEVELS),
						       .pid = stack->pid };
		}
		weight_add(&last->weight, &stack->weight);
		last->pid = last->pid == stack->pid ? last->pid : 0;
	}
	vec_sort(&all, heaviest_first);
	return all;
}

/* Gives each function, hottest first, one stack with no callers for its stacks from `first` on. */
static merged_stacks without_callers(const struct profile *profile, const merged_stacks *all,
				     size_t first)
{
	merged_stacks owners = { 0 };

	vec_extend(&owners, profile->functions.len);
	for (size_t i = first; i < all->len; i++) {
		const struct profile_stack *stack = all->items[i].stack;
		size_t level = stack_first_outlined(stack);
		struct merged_stack *owner = &owners.items[stack->frames[level]->function->index];

		*owner = (struct merged_stack){ stack, owner->weight, level, 1, 0 };
		weight_add(&owner->weight, &all->items[i].weight);
	}
	return owners;
}

/* The remainder has a function of its own, so that all shares stay shares of the whole. */
static void put_remainder(struct writer *writer, const struct profile *profile,
			  struct weight weight)
{
	struct function function = { .symbol = (char *)"[rare functions]",
				     .object = (char *)"",
				     .index = profile->functions.len };
	struct stack_frame frame = { .function = &function };
	struct profile_stack *stack = xcalloc(1, sizeof(*stack) + sizeof(&frame));

	*stack = (struct profile_stack){ .cut = true, .depth = 1 };
	stack->frames[0] = &frame;
	put_stack(writer, profile, &(struct merged_stack){ stack, weight, 0, 1, 0 }, SIZE_MAX);
	free(stack);
}

/* Returns the events of the whole stacks that lost their callers. */
static uint64_t put_rest(struct writer *writer, const struct profile *profile,
			 const merged_stacks *all, size_t first)
{
	merged_stacks owners = without_callers(profile, all, first);
	struct weight remainder = { 0 };
	uint64_t cut = 0, whole = 0;
	bool fits = true;

	vec_each(owner, &owners) {
		fits = fits &&
		       (!owner->stack || put_stack(writer, profile, owner, ROOM_FOR_FUNCTIONS));
		if (!fits)
			weight_add(&remainder, &owner->weight);
	}
	if (!fits)
		put_remainder(writer, profile, remainder);
	for (size_t i = first; i < all->len; i++) {
		cut += all->items[i].weight.events;
		whole += all->items[i].stack->cut ? 0 : all->items[i].weight.events;
	}
	char *note =
		xasprintf("the rarest stacks, with %.1f%% of the whole, were kept without their "
			  "callers, to bound the recording's size",
			  profile_percent(profile, &(struct weight){ .events = cut }));

	put_bytes_field(writer->codec.out, TAG_NOTE, text_span(note, LONGEST_TEXT));
	free(note);
	vec_free(&owners);
	return whole;
}

void profile_store(bytes *out, const struct profile *profile)
{
	struct writer writer = {
		.codec = { .out = out },
		.functions = xcalloc(profile->functions.len + 1, sizeof(*writer.functions)),
	};
	merged_stacks all = merge_stacks(profile);
	struct profile facts = *profile;
	size_t whole = 0;

	while (whole < all.len &&
	       put_stack(&writer, profile, &all.items[whole], ROOM_FOR_WHOLE_STACKS))
		whole++;
	if (whole < all.len) {
		double lost = (double)put_rest(&writer, profile, &all, whole) /
			      (double)MAX(profile->events, 1);

		facts.whole_stacks -= fmin(lost, facts.whole_stacks);
	}
	for (size_t i = 0; i < profile->notes.len && i < MOST_NOTES; i++)
		put_bytes_field(out, TAG_NOTE, text_span(profile->notes.items[i], LONGEST_TEXT));
	code_facts(&writer.codec, &facts);
	vec_free(&all);
	vec_free(&writer.texts);
	free(writer.functions);
}

static const char *text_at(const struct profile *profile, uint64_t number)
{
	return number && number <= profile->texts.len ? profile->texts.items[number - 1] : NULL;
}

static char *copy_text_at(const struct profile *profile, uint64_t number)
{
	return xstrdup(text_at(profile, number) ? text_at(profile, number) : "");
}

static void read_texts(struct profile *profile, const struct codec *codec)
{
	struct repetition notes = codec_repeat(codec, TAG_NOTE, 0, MOST_NOTES + 1);
	struct repetition texts = codec_repeat(codec, TAG_TEXT, 0, SIZE_MAX);

	for (size_t i = 0; i < notes.count; i++)
		profile_keep_note(profile,
				  decoding_copy(codec->decoding, codec_enter_next(&notes).in));
	for (size_t i = 0; i < texts.count; i++) {
		struct span text = codec_enter_next(&texts).in;

		text.len = MIN(text.len, LONGEST_TEXT);
		*vec_push(&profile->texts) = decoding_copy(codec->decoding, text);
	}
}

/* Addresses mean nothing without the files, so each function gets one frame that has none. */
static void read_functions(struct profile *profile, const struct codec *codec)
{
	struct repetition all = codec_repeat(codec, TAG_FUNCTION, 0, MOST_FUNCTIONS);

	for (size_t i = 0; i < all.count; i++) {
		struct stored_function stored = { 0 };
		struct function *function = xcalloc(1, sizeof(*function));

		code_function(codec_enter_next(&all), &stored);
		*function = stored.function;
		function->symbol = copy_text_at(profile, stored.symbol);
		function->object = copy_text_at(profile, stored.object);
		function->file = text_at(profile, stored.file);
		*vec_push(&profile->functions) = function;
		struct stack_frame *frame = xcalloc(1, sizeof(*frame));

		*frame = (struct stack_frame){ .function = function, .index = i };
		*vec_push(&profile->frames) = frame;
	}
}

static bool read_stack(struct profile *profile, struct codec codec, uint64_t *total)
{
	struct span frames = find_field(codec.in, TAG_FUNCTIONS_OF_STACK).span;
	struct stored_stack stored = { .cut = false };
	struct profile_stack *stack =
		xcalloc(1, sizeof(*stack) + frames.len * sizeof(const struct stack_frame *));

	code_stack(&codec, &stored);
	*stack = (struct profile_stack){ .weight = stored.weight,
					 .process = text_at(profile, stored.process),
					 .pid = stored.pid,
					 .cut = stored.cut };
	*vec_push(&profile->stacks) = stack;
	for (uint64_t number; take_varint(&frames, &number);) {
		if (!number || number > profile->frames.len || stack->depth == MOST_LEVELS)
			return false;
		stack->frames[stack->depth++] = profile->frames.items[number - 1];
	}
	*total = saturating_add(*total, MAX(stored.weight.events, stored.weight.samples));
	return stack->depth && *total <= MOST_EVENTS;
}

struct profile *profile_load(struct span message)
{
	struct decoding decoding = { .fault = NULL };
	struct codec codec = { .in = message, .decoding = &decoding };
	uint64_t total = 0;

	if (!message.len || message.len > MAX_KEPT_PROFILE_BYTES || !message_is_whole(message))
		return NULL;
	struct profile *profile = xcalloc(1, sizeof(*profile));

	code_facts(&codec, profile);
	read_texts(profile, &codec);
	read_functions(profile, &codec);
	bool valid = true;
	struct repetition stacks = codec_repeat(&codec, TAG_STACK, 0, SIZE_MAX);

	for (size_t i = 0; valid && i < stacks.count; i++)
		valid = read_stack(profile, codec_enter_next(&stacks), &total);
	if (!valid || decoding.fault) {
		profile_free(profile);
		return NULL;
	}
	profile_total(profile);
	return profile;
}
