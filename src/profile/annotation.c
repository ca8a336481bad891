#include "profile/annotation.h"

#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "process/privilege.h"
#include "process/signals.h"
#include "profile/annotation_text.h"
#include "profile/elf_symbols.h"
#include "util/text.h"

#define NOWHERE SIZE_MAX

struct annotation {
	struct subject subject;
	struct sections read; /* The thread owns this until `done` is set. */
	atomic_bool done;
	atomic_int users;
	int fd;
	struct annotated_text weighed;
};

void sections_add_note(struct sections *text, char *note)
{
	char *before = text->note;

	if (before && strstr(before, note)) {
		free(note);
	} else if (before) {
		text->note = xasprintf("%s; %s", before, note);
		free(before);
		free(note);
	} else {
		text->note = note;
	}
}

void annotation_stop(struct annotation *annotation)
{
	if (!annotation || --annotation->users)
		return;
	vec_each(section, &annotation->read.sections) {
		vec_each(line, &section->lines)
			free(line->text);
		vec_free(&section->lines);
		free(section->title);
	}
	vec_each(spot, &annotation->subject.spots) {
		code_file_release(spot->code.file);
		free(spot->file);
	}
	vec_free(&annotation->read.sections);
	vec_free(&annotation->subject.spots);
	vec_free(&annotation->weighed.lines);
	free(annotation->subject.function.symbol);
	free(annotation->subject.function.object);
	free((char *)annotation->subject.function.file);
	free(annotation->read.note);
	if (annotation->fd >= 0)
		close(annotation->fd);
	free(annotation);
}

static const char *why_no_code(const struct function *function)
{
	if (function->kernel)
		return "ptop does not read the kernel's source or instructions";
	if (text_after(function->object, "/tmp/perf-"))
		return "a perf map has only names (a jitdump has instructions too)";
	return elf_symbols_missing() ? elf_symbols_missing()
				     : "no file with this code could be read";
}

static void finish(struct annotation *annotation, const char *note)
{
	if (note)
		sections_add_note(&annotation->read, xstrdup(note));
	annotation->done = true;
	eventfd_write(annotation->fd, 1);
}

/* Debug information may name any file as its source, so the thread keeps no capability. */
static void *read_text(void *argument)
{
	struct annotation *annotation = argument;
	struct sections *text = &annotation->read;
	struct error error;
	bool may_read = privilege_keep(NEEDS_NOTHING, &error);

	if (may_read && text->kind == ANNOTATE_SOURCE)
		list_source(&annotation->subject, text);
	if (may_read && !text->sections.len) {
		text->kind = ANNOTATE_INSTRUCTIONS;
		list_instructions(&annotation->subject, text);
	}
	finish(annotation, may_read ? NULL : error.text);
	annotation_stop(annotation);
	return NULL;
}

static void copy_spots(struct subject *subject, const struct profile *profile,
		       const struct function *function)
{
	size_t *places = xcalloc(profile->frames.len + 1, sizeof(*places)); /* counted from 1 */

	vec_each(each, &profile->stacks) {
		const struct profile_stack *stack = *each;
		size_t outlined = stack_first_outlined(stack);

		for (size_t level = 0; level < stack->depth; level++) {
			const struct stack_frame *frame = stack->frames[level];

			if (frame->function != function || !frame->code.file)
				continue;
			if (!places[frame->index]) {
				code_file_hold(frame->code.file);
				*vec_push(&subject->spots) = (struct hot_spot){
					frame->code, frame->address,
					frame->file ? xstrdup(frame->file) : NULL, frame->line, true
				};
				places[frame->index] = subject->spots.len;
			}
			struct hot_spot *spot = &subject->spots.items[places[frame->index] - 1];

			spot->is_call &= level > outlined;
			spot->events += stack->weight.events;
		}
	}
	free(places);
}

struct annotation *annotation_start(const struct profile *profile, const struct function *function,
				    enum annotation_kind kind)
{
	struct annotation *annotation = xcalloc(1, sizeof(*annotation));

	annotation->subject.function = (struct function){
		.symbol = xstrdup(function->symbol),
		.object = xstrdup(function->object),
		.inlined = function->inlined,
		.offset = function->offset,
		.file = function->file ? xstrdup(function->file) : NULL,
		.line = function->line,
	};
	copy_spots(&annotation->subject, profile, function);
	annotation->read.kind = kind;
	annotation->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	annotation->users = 2;
	if (annotation->subject.spots.len && !start_thread(NULL, read_text, annotation))
		return annotation;
	annotation->users = 1;
	finish(annotation, annotation->subject.spots.len
				   ? "no thread can be started to read it (see `ulimit -u`)"
				   : why_no_code(function));
	return annotation;
}

int annotation_fd(const struct annotation *annotation)
{
	return annotation->fd;
}

static const struct function *find_function(const struct profile *profile,
					    const struct function *wanted)
{
	vec_each(each, &profile->functions) {
		const struct function *function = *each;

		if (function->offset == wanted->offset && function->inlined == wanted->inlined &&
		    (!wanted->inlined || function->line == wanted->line) &&
		    !strcmp(function->symbol, wanted->symbol) &&
		    !strcmp(function->object, wanted->object))
			return function;
	}
	return NULL;
}

/* The last line that starts at or before the offset. A heading comes before its instruction. */
static size_t instruction_at(const struct section *section, uint64_t offset)
{
	size_t low = 0, high = section->lines.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (section->lines.items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low - 1;
}

static size_t line_in(const struct section *section, const struct stack_frame *frame)
{
	const struct code_range *code = &section->code;

	if (code->file)
		return frame->code.file && frame->address - code->start < code->size
			       ? instruction_at(section, frame->address)
			       : NOWHERE;
	return frame->line && frame->line <= section->lines.len &&
			       !strcmp(frame->file, section->title)
		       ? frame->line - 1
		       : NOWHERE;
}

/* A frame's line among the sections' lines. */
struct position {
	struct section *section; /* or NULL */
	size_t line;
};

static struct position locate(struct sections *text, const struct stack_frame *frame)
{
	vec_each(section, &text->sections) {
		size_t line = line_in(section, frame);

		if (line == NOWHERE)
			continue;
		section->first = MIN(section->first, line);
		section->end = MAX(section->end, line + 1);
		return (struct position){ section, line };
	}
	return (struct position){ 0 };
}

/* Sets `starts` to where each section's first line is. The last line is for all other samples. */
static void lay_out(const struct sections *text, struct annotated_text *weighed, size_t *starts)
{
	weighed->lines.len = 0;
	vec_each(section, &text->sections) {
		*vec_push(&weighed->lines) =
			(struct annotated_line){ LINE_HEADING, 0, section->title };
		*starts++ = weighed->lines.len;
		for (size_t i = section->first; i < section->end; i++) {
			const struct listed_line *line = &section->lines.items[i];

			*vec_push(&weighed->lines) =
				(struct annotated_line){ line->kind, line->number, line->text };
		}
	}
	*vec_push(&weighed->lines) =
		(struct annotated_line){ LINE_SOURCE, 0, "[elsewhere, or on no line]" };
}

/* `lines` has the index of each frame's line. A recursive stack counts once for a line. */
static void weigh_lines(struct annotated_text *weighed, const struct profile *profile,
			const struct function *function, const size_t *lines)
{
	const void **latest = xcalloc(weighed->lines.len, sizeof(*latest));

	vec_each(each, &profile->stacks) {
		const struct profile_stack *stack = *each;
		size_t own_levels = stack_first_outlined(stack) + 1;

		for (size_t level = 0; level < stack->depth; level++) {
			if (stack->frames[level]->function != function)
				continue;
			size_t index = lines[stack->frames[level]->index];

			if (level < own_levels)
				weight_add(&weighed->lines.items[index].self, &stack->weight);
			if (latest[index] != stack)
				weight_add(&weighed->lines.items[index].total, &stack->weight);
			latest[index] = stack;
			own_levels = 0;
		}
	}
	free(latest);
}

static void weigh(struct annotation *annotation, const struct profile *profile,
		  const struct function *function)
{
	struct sections *text = &annotation->read;
	struct annotated_text *weighed = &annotation->weighed;
	size_t count = function ? profile->frames.len : 0, starts[MOST_SECTIONS] = { 0 };
	struct position *positions = xcalloc(count + 1, sizeof(*positions));
	size_t *lines = xcalloc(count + 1, sizeof(*lines));

	for (size_t i = 0; i < count; i++)
		if (profile->frames.items[i]->function == function)
			positions[i] = locate(text, profile->frames.items[i]);
	lay_out(text, weighed, starts);
	for (size_t i = 0; i < count; i++) {
		const struct section *section = positions[i].section;

		lines[i] = section ? starts[section - text->sections.items] + positions[i].line -
					     section->first
				   : weighed->lines.len - 1;
	}
	if (function)
		weigh_lines(weighed, profile, function, lines);
	if (!text->sections.len || !weighed->lines.items[weighed->lines.len - 1].total.samples)
		weighed->lines.len--;
	free(positions);
	free(lines);
}

const struct annotated_text *annotation_weigh(struct annotation *annotation,
					      const struct profile *profile)
{
	struct annotated_text *weighed = &annotation->weighed;
	eventfd_t count;

	eventfd_read(annotation->fd, &count);
	if (!annotation->done)
		return NULL;
	const struct function *function = find_function(profile, &annotation->subject.function);

	weigh(annotation, profile, function);
	weighed->kind = annotation->read.kind;
	weighed->note = annotation->read.note;
	weighed->total = function ? function->total : (struct weight){ 0 };
	weighed->hottest = 0;
	for (size_t i = 0; i < weighed->lines.len; i++)
		if (weighed->lines.items[i].total.events >
		    weighed->lines.items[weighed->hottest].total.events)
			weighed->hottest = i;
	return weighed;
}
