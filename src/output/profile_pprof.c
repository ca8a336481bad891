/* The field numbers are those of profile.proto, in pprof's source. */
#include <uthash.h>

#include "output/profile.h"
#include "util/clock.h"
#include "util/utf8.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
};

enum {
	TYPE_NAME = 1,
	TYPE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUE,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER
};
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4,
	FUNCTION_LINE
};

#define WIRE_VARINT 0
#define WIRE_BYTES 2

typedef VEC(uint8_t) message;

/* A text, or a function in one source file, with the number that stands for it. */
struct numbered {
	char *key;
	uint64_t number;
	UT_hash_handle hh;
};

struct writer {
	message profile;
	struct numbered *strings, *functions, *mappings;
	bool *has_location; /* by the index of its innermost frame */
};

static void put_varint(message *to, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*vec_push(to) = (uint8_t)(number | 0x80);
	*vec_push(to) = (uint8_t)number;
}

static void put_number(message *to, unsigned field, uint64_t number)
{
	put_varint(to, field << 3 | WIRE_VARINT);
	put_varint(to, number);
}

static void put_bytes(message *to, unsigned field, const void *bytes, size_t size)
{
	put_varint(to, field << 3 | WIRE_BYTES);
	put_varint(to, size);
	if (size)
		memcpy(vec_extend(to, size), bytes, size);
}

/* Frees the part. */
static void put_message(message *to, unsigned field, message *part)
{
	put_bytes(to, field, part->items, part->len);
	vec_free(part);
}

/* Numbers the keys from 0, and returns whether this one is new. */
static bool number_key(struct numbered **table, const char *key, uint64_t *number)
{
	struct numbered *entry;

	HASH_FIND_STR(*table, key, entry);
	*number = entry ? entry->number : HASH_COUNT(*table);
	if (entry)
		return false;
	entry = xcalloc(1, sizeof(*entry));
	*entry = (struct numbered){ xstrdup(key), *number };
	HASH_ADD_STR(*table, key, entry);
	return true;
}

static void free_table(struct numbered *table)
{
	struct numbered *entry = table;

	HASH_CLEAR(hh, table);
	for (struct numbered *next; entry; entry = next) {
		next = entry->hh.next;
		free(entry->key);
		free(entry);
	}
}

/* pprof prints names on a terminal as they are, and other readers insist on valid UTF-8. */
static uint64_t string_of(struct writer *writer, const char *text)
{
	uint64_t index;

	if (number_key(&writer->strings, text, &index)) {
		size_t size =
			strlen(text) + sizeof(UTF8_REPLACEMENT_TEXT); /* for any last character */
		char *printable = xcalloc(1, size);

		utf8_copy_printable(printable, size, text);
		put_bytes(&writer->profile, PROFILE_STRING, printable, strlen(printable));
		free(printable);
	}
	return index;
}

static void put_type(struct writer *writer, unsigned field, const char *name, const char *unit)
{
	message type = { 0 };

	put_number(&type, TYPE_NAME, string_of(writer, name));
	put_number(&type, TYPE_UNIT, string_of(writer, unit));
	put_message(&writer->profile, field, &type);
}

/* Addresses are offsets in the file, so each mapping starts at 0. */
static uint64_t mapping_of(struct writer *writer, const char *object)
{
	message mapping = { 0 };
	uint64_t index;

	if (!number_key(&writer->mappings, object, &index))
		return index + 1;
	put_number(&mapping, MAPPING_ID, index + 1);
	put_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
	put_number(&mapping, MAPPING_FILE, string_of(writer, object));
	/* pprof then seeks no names of its own. */
	put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	put_message(&writer->profile, PROFILE_MAPPING, &mapping);
	return index + 1;
}

/* pprof takes a line's file from its function, so a function has an entry for each of its files. */
static uint64_t function_of(struct writer *writer, const struct stack_frame *frame)
{
	const struct function *function = frame->function;
	const char *file = frame->file ? frame->file : "";
	char *key = xasprintf("%zu %s", function->index, file);
	message entry = { 0 };
	uint64_t index;

	if (number_key(&writer->functions, key, &index)) {
		put_number(&entry, FUNCTION_ID, index + 1);
		put_number(&entry, FUNCTION_NAME, string_of(writer, function->symbol));
		put_number(&entry, FUNCTION_FILE, string_of(writer, file));
		put_number(&entry, FUNCTION_LINE, function->line);
		put_message(&writer->profile, PROFILE_FUNCTION, &entry);
	}
	free(key);
	return index + 1;
}

/* A location is one address, with a line for each frame there. */
static uint64_t location_of(struct writer *writer, const struct stack_frame *const *frames,
			    size_t count)
{
	message location = { 0 }, line = { 0 };
	size_t index = frames[0]->index;

	if (writer->has_location[index])
		return index + 1;
	writer->has_location[index] = true;
	put_number(&location, LOCATION_ID, index + 1);
	put_number(&location, LOCATION_MAPPING,
		   mapping_of(writer, frames[count - 1]->function->object));
	/* A profile is for sharing, and the kernel's addresses are secret. */
	if (!frames[0]->function->kernel)
		put_number(&location, LOCATION_ADDRESS, frames[0]->address);
	for (size_t i = 0; i < count; i++) {
		put_number(&line, LINE_FUNCTION, function_of(writer, frames[i]));
		put_number(&line, LINE_NUMBER, frames[i]->line);
		put_message(&location, LOCATION_LINE, &line);
	}
	put_message(&writer->profile, PROFILE_LOCATION, &location);
	return index + 1;
}

static void put_label(struct writer *writer, message *sample, const char *key, unsigned field,
		      uint64_t value)
{
	message label = { 0 };

	put_number(&label, LABEL_KEY, string_of(writer, key));
	put_number(&label, field, value);
	put_message(sample, SAMPLE_LABEL, &label);
}

static void put_sample(struct writer *writer, const struct profile_stack *stack)
{
	message sample = { 0 }, locations = { 0 };

	for (size_t first = 0, level = 0; level < stack->depth; level++) {
		if (stack->frames[level]->function->inlined && level + 1 < stack->depth)
			continue;
		put_varint(&locations,
			   location_of(writer, stack->frames + first, level + 1 - first));
		first = level + 1;
	}
	put_message(&sample, SAMPLE_LOCATIONS, &locations);
	put_number(&sample, SAMPLE_VALUE, stack->weight.samples);
	put_number(&sample, SAMPLE_VALUE, stack->weight.events);
	if (stack->process)
		put_label(writer, &sample, "process", LABEL_TEXT,
			  string_of(writer, stack->process));
	if (stack->pid > 0)
		put_label(writer, &sample, "pid", LABEL_NUMBER, (uint64_t)stack->pid);
	if (stack->cut)
		put_label(writer, &sample, "stack", LABEL_TEXT, string_of(writer, "cut"));
	put_message(&writer->profile, PROFILE_SAMPLE, &sample);
}

/* pprof calls the first mapping the program, so that is the hottest file that is no library. */
static void put_main_mapping(struct writer *writer, const struct profile *profile)
{
	vec_each(function, &profile->functions) {
		if (*(*function)->object == '/' && !strstr(basename((*function)->object), ".so")) {
			mapping_of(writer, (*function)->object);
			return;
		}
	}
}

void profile_print_pprof(FILE *out, const struct profile *profile)
{
	struct writer writer = { .has_location = xcalloc(profile->frames.len + 1, sizeof(bool)) };
	const char *unit = profile->in_nanoseconds ? "nanoseconds" : "count";

	string_of(&writer, "");
	put_type(&writer, PROFILE_SAMPLE_TYPE, profile->off_cpu ? "waits" : "samples", "count");
	put_type(&writer, PROFILE_SAMPLE_TYPE, profile->event, unit);
	put_type(&writer, PROFILE_PERIOD_TYPE, profile->event, unit);
	put_number(&writer.profile, PROFILE_PERIOD,
		   profile->samples ? profile->events / profile->samples : 0);
	put_number(&writer.profile, PROFILE_TIME, clock_ns(CLOCK_REALTIME) - profile->duration_ns);
	put_number(&writer.profile, PROFILE_DURATION, profile->duration_ns);
	vec_each(note, &profile->notes)
		put_number(&writer.profile, PROFILE_COMMENT, string_of(&writer, *note));
	put_main_mapping(&writer, profile);
	vec_each(stack, &profile->stacks)
		if ((*stack)->weight.samples)
			put_sample(&writer, *stack);
	fwrite(writer.profile.items, 1, writer.profile.len, out);
	vec_free(&writer.profile);
	free_table(writer.strings);
	free_table(writer.functions);
	free_table(writer.mappings);
	free(writer.has_location);
}
