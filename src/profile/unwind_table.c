#include "profile/unwind_table.h"

#include <sys/param.h>
#include <unistd.h>

#include "profile/elf_image.h"
#include "profile/unwind_expression.h"
#include "util/text.h"

#define WORD ((int32_t)sizeof(uint64_t))
#define MOST_ROWS 256
#define ENTRY_CODE_SIZE 128 /* the dynamic loader's and musl's first code has no table */

/*
 * A signal handler returns to code that calls rt_sigreturn. The kernel has saved the registers in
 * words from SIGNAL_REGISTERS_AT above the stack pointer.
 */
#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#define SIGNAL_REGISTERS_AT 312
static const uint8_t signal_return[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };

static int32_t signal_word(uint8_t number)
{
	return number;
}

static bool is_kept_by_calls(uint8_t number)
{
	return number >= 19 && number <= REGISTER_FP;
}
#else
#define OWN_MACHINE EM_X86_64
#define SIGNAL_REGISTERS_AT 40
static const uint8_t signal_return[] = { 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 };

static int32_t signal_word(uint8_t number)
{
	static const uint8_t words[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 };

	return words[number];
}

static bool is_kept_by_calls(uint8_t number)
{
	return number == 3 || number == REGISTER_FP || (number >= 12 && number <= 15);
}
#endif

struct unwind_table {
	int fd; /* -1 for the vDSO */
	struct elf_image image;
	Dwarf_CFI *cfi; /* or NULL */
	uint64_t entry;
	VEC(GElf_Shdr) stubs; /* the PLT's sections */
};

static void find_stubs(struct unwind_table *table)
{
	Elf *elf = table->image.elf;
	size_t names = 0;
	GElf_Shdr header;

	elfutils.elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elfutils.elf_nextscn(elf, section));) {
		const char *name = elfutils.gelf_getshdr(section, &header)
					   ? elfutils.elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (name && text_after(name, ".plt"))
			*vec_push(&table->stubs) = header;
	}
}

struct unwind_table *unwind_table_open(int fd)
{
	struct unwind_table *table = xcalloc(1, sizeof(*table));
	struct elf_image *image = &table->image;
	GElf_Ehdr header;

	table->fd = fd;
	if (!(fd < 0 ? elf_image_open_vdso(image) : elf_image_open(image, fd)) ||
	    !elfutils.gelf_getehdr(image->elf, &header) || header.e_machine != OWN_MACHINE ||
	    header.e_ident[EI_CLASS] != ELFCLASS64) {
		unwind_table_close(table);
		return NULL;
	}
	table->entry = header.e_entry;
	find_stubs(table);
	table->cfi = elfutils.dwarf_getcfi_elf(image->elf);
	return table;
}

void unwind_table_close(struct unwind_table *table)
{
	if (!table)
		return;
	if (table->cfi)
		elfutils.dwarf_cfi_end(table->cfi);
	elf_image_done(&table->image);
	vec_free(&table->stubs);
	free(table);
}

enum register_rule {
	SAME,
	UNDEFINED,
	DESCRIBED,
	UNUSABLE,
};

static enum register_rule read_register(Dwarf_Frame *frame, int number, uint64_t address,
					struct unwind_value *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (elfutils.dwarf_frame_register(frame, number, room, &ops, &count))
		return UNUSABLE;
	if (!count)
		return ops ? UNDEFINED : SAME;
	return unwind_expression_reduce(ops, count, true, address, value) ? DESCRIBED : UNUSABLE;
}

static enum unwind_rule_kind read_frame(Dwarf_Frame *frame, uint64_t address,
					struct unwind_rule *rule)
{
	bool is_signal = false;
	int link = elfutils.dwarf_frame_info(frame, NULL, NULL, &is_signal);
	struct unwind_value cfa = { .target = REGISTER_CFA };
	struct unwind_value pc = { .target = REGISTER_PC, .base = (uint8_t)link };
	Dwarf_Op *ops;
	size_t count;

	if (link < 0 || link >= REGISTER_COUNT)
		return RULE_NONE;
	enum register_rule returns = read_register(frame, link, address, &pc);

	if (returns == UNDEFINED)
		return RULE_FIRST;
	if (returns == UNUSABLE || pc.base == REGISTER_PC ||
	    elfutils.dwarf_frame_cfa(frame, &ops, &count) ||
	    !unwind_expression_reduce(ops, count, false, address, &cfa) || cfa.base == REGISTER_CFA)
		return RULE_NONE;
	rule->values[rule->count++] = cfa;
	rule->values[rule->count++] = pc;
	for (uint8_t number = 0; number < (uint8_t)REGISTER_PC; number++) {
		struct unwind_value value = { .target = number };

		if ((is_signal || is_kept_by_calls(number)) &&
		    read_register(frame, number, address, &value) == DESCRIBED)
			rule->values[rule->count++] = value;
	}
	return is_signal ? RULE_SIGNAL : RULE_CALL;
}

/* The offset may be that of the byte before the code, or of any in it, or of the byte after. */
static bool is_signal_return(const struct unwind_table *table, uint64_t offset)
{
	char code[2 * sizeof(signal_return) + 1];
	uint64_t start = offset - sizeof(signal_return);
	ssize_t size = 0;

	if (table->fd >= 0) {
		size = pread(table->fd, code, sizeof(code), (off_t)start);
	} else if (start < table->image.size) {
		size = (ssize_t)MIN(sizeof(code), table->image.size - start);
		memcpy(code, table->image.memory + start, (size_t)size);
	}
	return size > 0 && memmem(code, (size_t)size, signal_return, sizeof(signal_return));
}

static struct unwind_value saved_by_signal(uint8_t target, uint8_t number)
{
	return (struct unwind_value){ target, REGISTER_SP, true,
				      SIGNAL_REGISTERS_AT + WORD * signal_word(number) };
}

static void describe_signal(struct unwind_rule *rule)
{
	rule->kind = RULE_SIGNAL;
	rule->values[rule->count++] = saved_by_signal(REGISTER_CFA, REGISTER_SP);
	rule->values[rule->count++] = saved_by_signal(REGISTER_PC, REGISTER_PC);
	for (uint8_t number = 0; number < (uint8_t)REGISTER_PC; number++)
		rule->values[rule->count++] = saved_by_signal(number, number);
}

static bool is_stub(const struct unwind_table *table, uint64_t address)
{
	vec_each(section, &table->stubs)
		if (address - section->sh_addr < section->sh_size)
			return true;
	return false;
}

/* A stub jumps on with the stack as the call left it. */
static void describe_stub(struct unwind_rule *rule)
{
	static const struct unwind_value in_link[] = { { REGISTER_CFA, REGISTER_SP },
						       { REGISTER_PC, REGISTER_LINK } };
	static const struct unwind_value on_stack[] = { { REGISTER_CFA, REGISTER_SP, false, WORD },
							{ REGISTER_PC, REGISTER_SP, true } };

	rule->kind = RULE_CALL;
	rule->count = ARRAY_LEN(in_link);
	memcpy(rule->values, HAS_LINK_REGISTER ? in_link : on_stack, sizeof(in_link));
}

void unwind_table_rule(struct unwind_table *table, uint64_t offset, struct unwind_rule *rule)
{
	Dwarf_Frame *frame;
	uint64_t address;

	rule->kind = RULE_NONE;
	rule->count = 0;
	if (!elf_image_address(&table->image, offset, &address))
		return;
	if (table->cfi && !elfutils.dwarf_cfi_addrframe(table->cfi, address, &frame)) {
		rule->kind = read_frame(frame, address, rule);
		free(frame);
	} else if (is_stub(table, address)) {
		describe_stub(rule);
	} else if (is_signal_return(table, offset)) {
		describe_signal(rule);
	} else if (table->entry && address - table->entry < ENTRY_CODE_SIZE) {
		rule->kind = RULE_FIRST;
	}
}

/* libdw does not give an entry's start, so this goes back through the rows to the first push. */
bool unwind_table_into_function(struct unwind_table *table, uint64_t offset, uint64_t *distance)
{
	int32_t later_height = 0;
	Dwarf_Frame *frame;
	uint64_t address;

	if (!table->cfi || !elf_image_address(&table->image, offset, &address))
		return false;
	for (Dwarf_Addr row = 0, start = address + 1;
	     row < MOST_ROWS && !elfutils.dwarf_cfi_addrframe(table->cfi, start - 1, &frame);
	     row++) {
		struct unwind_rule rule = { 0 };
		bool by_sp = read_frame(frame, start - 1, &rule) == RULE_CALL &&
			     rule.values[0].base == REGISTER_SP;
		int32_t height = by_sp ? rule.values[0].offset : 0;

		elfutils.dwarf_frame_info(frame, &start, NULL, NULL);
		free(frame);
		*distance = address - start;
		if (height == WORD && later_height == 2 * WORD)
			return true;
		later_height = height;
	}
	return false;
}
