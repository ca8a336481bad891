/* Decodes the machine code that a function's samples fell in. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "profile/annotation_text.h"
#include "profile/debug_info.h"
#include "profile/disassembler.h"
#include "profile/elf_symbols.h"
#include "profile/jitdump.h"
#include "profile/plain_file.h"
#include "util/text.h"

#define LARGEST_FUNCTION (4 << 20)
#define BYTES_OF_NO_FUNCTION 32
#define BYTES_IN_A_LINE 8

struct decoding {
	const struct subject *subject;
	struct code_file file; /* with a descriptor of the thread's own */
	struct debug_info *info;
	struct symtab symbols;
	struct disassembler *disassembler;
	struct sections *text;
	struct section *section;
	struct machine_code code;
	source_places places;
	struct source_place latest;
};

/* A heading, wherever the instructions come from another line than those before. */
static void add_place(struct decoding *decoding, uint64_t offset)
{
	if (decoding->info)
		debug_info_find(decoding->info, offset, &decoding->places);
	const struct source_place *place = decoding->places.items;

	if (!decoding->places.len || !place->file || !place->line ||
	    (place->file == decoding->latest.file && place->line == decoding->latest.line))
		return;
	char *name = demangle(place->name ? place->name : "");

	decoding->latest = *place;
	*vec_push(&decoding->section->lines) =
		(struct listed_line){ LINE_HEADING, .offset = offset,
				      .text = xasprintf("%s:%u%s%s", basename(place->file),
							place->line, *name ? " in " : "", name) };
	free(name);
}

/* A last operand that is only an address is the target of a call or a jump. */
static void name_target(const struct decoding *decoding, char text[INSTRUCTION_SIZE])
{
	const char *operand = strrchr(text, ' ');
	uint64_t address;

	if (!operand || !strchr("bcj", *text) || text_after(text, "cm") ||
	    !text_to_u64(operand + 1 + (operand[1] == '#'), &address) ||
	    address - decoding->code.address < decoding->code.size)
		return;
	uint64_t offset = address - decoding->code.address + decoding->section->code.start;
	const struct symbol *symbol = symtab_find(&decoding->symbols, offset);
	const char *name = symbol ? symtab_name(&decoding->symbols, symbol) : NULL;

	if (!name || (symbol->start != offset && *name != '['))
		return;
	char *plain = demangle(name);

	text_append(text, INSTRUCTION_SIZE, " <%s>", plain);
	free(plain);
}

/* Marks the places at which a sample shows that an instruction starts, and the end. */
static bool *find_starts(const struct decoding *decoding)
{
	const struct code_range *range = &decoding->section->code;
	bool *starts = xcalloc(decoding->code.size + 1, sizeof(*starts));

	vec_each(spot, &decoding->subject->spots) {
		uint64_t at = spot->address - range->start;

		if (spot->code.file == range->file && !spot->is_call && at < decoding->code.size)
			starts[at] = true;
	}
	starts[decoding->code.size] = true;
	return starts;
}

/* After an unknown instruction, nothing says where the next begins but a sampled address. */
static void decode(struct decoding *decoding)
{
	const struct machine_code *code = &decoding->code;
	bool *starts = find_starts(decoding), is_lost = false, was_lost = false;
	char text[INSTRUCTION_SIZE];

	for (size_t at = 0, length, next = 0; at < code->size; at += length) {
		uint64_t offset = decoding->section->code.start + at;

		while (next <= at || !starts[next])
			next++;
		length = is_lost && !starts[at]
				 ? 0
				 : disassemble(decoding->disassembler, code->bytes + at, next - at,
					       code->address + at, text);
		is_lost = !length;
		was_lost |= is_lost;
		if (is_lost) {
			length = MIN(next - at, BYTES_IN_A_LINE);
			text_copy(text, sizeof(text), ".byte  ");
			for (size_t i = 0; i < length; i++)
				text_append(text, sizeof(text), " %02x", code->bytes[at + i]);
		} else {
			name_target(decoding, text);
		}
		add_place(decoding, offset);
		*vec_push(&decoding->section->lines) =
			(struct listed_line){ LINE_INSTRUCTION, code->address + at, offset,
					      xstrdup(text) };
	}
	if (was_lost && decoding->disassembler)
		sections_add_note(decoding->text,
				  xstrdup("what capstone cannot decode is shown as bytes"));
	free(starts);
}

static bool read_code(const struct code_file *file, uint64_t offset, struct machine_code *code)
{
	if (file->format != CODE_JITDUMP)
		return elf_read_code(file, offset, code);
	code->machine = jitdump_machine(file->fd);
	return pread(file->fd, code->bytes, code->size, (off_t)offset) == (ssize_t)code->size;
}

static void add_section(struct decoding *decoding, struct code_range range)
{
	size_t size = (size_t)MIN(range.size, LARGEST_FUNCTION);
	const struct symbol *symbol = symtab_find(&decoding->symbols, range.start);
	const char *name = symbol ? symtab_name(&decoding->symbols, symbol) : NULL, *why = NULL;

	decoding->code = (struct machine_code){ xcalloc(size, 1), size };
	if (read_code(&decoding->file, range.start, &decoding->code)) {
		if (!decoding->disassembler)
			decoding->disassembler = disassembler_open(decoding->code.machine, &why);
		decoding->section = vec_push(&decoding->text->sections);
		decoding->section->title =
			demangle(name ? name : decoding->subject->function.symbol);
		decoding->section->code = (struct code_range){ range.file, range.start, size };
		decoding->latest.line = 0;
		decode(decoding);
		decoding->section->end = decoding->section->lines.len;
	} else {
		why = "its instructions cannot be read from its file";
	}
	if (why)
		sections_add_note(decoding->text, xstrdup(why));
	free(decoding->code.bytes);
}

/* A function that was inlined, or that a JIT compiled again, has code in several places. */
struct piece {
	struct code_range range;
	uint64_t events;
};

typedef VEC(struct piece) pieces;

static void add_spot(pieces *all, const struct hot_spot *spot)
{
	vec_each(piece, all) {
		if (spot->address - piece->range.start < piece->range.size) {
			piece->events += spot->events;
			return;
		}
	}
	struct piece piece = { spot->code, spot->events };

	if (!piece.range.size)
		piece.range = (struct code_range){ spot->code.file, spot->address + spot->is_call,
						   BYTES_OF_NO_FUNCTION };
	*vec_push(all) = piece;
}

static int compare_pieces(const void *a, const void *b)
{
	return ORDER(((const struct piece *)b)->events, ((const struct piece *)a)->events);
}

/* ptop may have opened the file with capabilities, and must not show what its user cannot read. */
static bool open_again(struct decoding *decoding, const struct code_file *file)
{
	char path[32], *why = NULL;

	decoding->file = (struct code_file){ file->format, file->path,   -1,
					     file->root,   file->mounts, file->modified };
	if (file->format == CODE_VDSO) {
		elf_symbols_read_vdso(&decoding->symbols);
		return true;
	}
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file->fd);
	decoding->file.fd = plain_file_open(AT_FDCWD, path, 0);
	if (decoding->file.fd < 0 || code_file_is_overwritten(file)) {
		sections_add_note(
			decoding->text,
			decoding->file.fd < 0
				? xasprintf("cannot read %s: %s", file->path,
					    strerror(-decoding->file.fd))
				: xasprintf("%s was overwritten while it was sampled", file->path));
		return false;
	}
	if (file->format == CODE_ELF) {
		elf_symbols_read(fcntl(decoding->file.fd, F_DUPFD_CLOEXEC, 0), file->path,
				 file->root, &decoding->symbols);
		decoding->info = debug_info_open(&decoding->file, &why);
		free(why);
	}
	return true;
}

void list_instructions(const struct subject *subject, struct sections *text)
{
	const struct code_file *file = subject->spots.items->code.file;
	struct decoding decoding = { .subject = subject, .text = text };
	pieces all = { 0 };

	if (open_again(&decoding, file))
		vec_each(spot, &subject->spots)
			if (spot->code.file == file)
				add_spot(&all, spot);
	vec_sort(&all, compare_pieces);
	for (size_t i = 0; i < MIN(all.len, MOST_SECTIONS); i++)
		add_section(&decoding, all.items[i].range);
	vec_free(&all);
	vec_free(&decoding.places);
	disassembler_close(decoding.disassembler);
	debug_info_close(decoding.info);
	symtab_done(&decoding.symbols);
	if (decoding.file.fd >= 0)
		close(decoding.file.fd);
}
