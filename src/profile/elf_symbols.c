/* libdw chooses among a file's symbol tables. It is given no way to ask a debuginfod server. */
#include "profile/elf_symbols.h"

#include <sys/param.h>
#include <unistd.h>

#include "profile/elf_image.h"
#include "profile/unwind_index.h"
#include "util/text.h"

#define DAMAGED "it is not a sound ELF file"
#define X86_JUMP 0xe9
#define X86_JUMP_SIZE 5

struct reading {
	const struct elf_image *image;
	GElf_Phdr unwind_index;
	uint64_t dynamic_strings_size; /* the least DT_STRSZ, or UINT64_MAX if there is none */
	const char *strings;           /* the string table that held the latest name */
	uint64_t strings_size;
	struct symtab *table;
	struct symtab unsized, unnamed;
};

const char *elf_symbols_missing(void)
{
	return elfutils_load() ? NULL : "libdw.so.1 cannot be loaded (install elfutils' libraries)";
}

bool elf_has_build_id(int fd, const uint8_t *id, size_t size)
{
	Elf *elf = elfutils_load() ? elfutils.elf_begin(fd, ELF_C_READ, NULL) : NULL;
	const void *own;

	if (!elf)
		return false;
	bool same = elfutils.dwelf_elf_gnu_build_id(elf, &own) == (ssize_t)size &&
		    !memcmp(own, id, size);

	elfutils.elf_end(elf);
	return same;
}

static int give_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
		    char **path, Elf **elf)
{
	(void)module, (void)name, (void)base, (void)path;
	*elf = *context;
	return -1;
}

/* libdw would map a debug file, so ptop reads that as a module of its own. */
static int give_no_debug_file(Dwfl_Module *module, void **context, const char *name,
			      Dwarf_Addr base, const char *path, const char *link,
			      GElf_Word checksum, char **found)
{
	(void)module, (void)context, (void)name, (void)base;
	(void)path, (void)link, (void)checksum, (void)found;
	return -1;
}

static void read_dynamic(struct reading *reading, const GElf_Phdr *segment)
{
	Elf_Data *data =
		elfutils.elf_getdata_rawchunk(reading->image->elf, (int64_t)segment->p_offset,
					      (size_t)segment->p_filesz, ELF_T_DYN);
	GElf_Dyn entry;

	for (int i = 0; elfutils.gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == DT_STRSZ)
			reading->dynamic_strings_size =
				MIN(reading->dynamic_strings_size, entry.d_un.d_val);
}

static void read_segments(struct reading *reading)
{
	size_t count = 0;
	GElf_Phdr segment;

	reading->dynamic_strings_size = UINT64_MAX;
	elfutils.elf_getphdrnum(reading->image->elf, &count);
	for (int i = 0; i < (int)MIN(count, PN_XNUM); i++) {
		if (!elfutils.gelf_getphdr(reading->image->elf, i, &segment))
			break;
		if (segment.p_type == PT_GNU_EH_FRAME)
			reading->unwind_index = segment;
		else if (segment.p_type == PT_DYNAMIC)
			read_dynamic(reading, &segment);
	}
}

static bool is_function(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return symbol->st_shndx != SHN_UNDEF &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC ||
		(type == STT_NOTYPE && GELF_ST_BIND(symbol->st_info) == STB_GLOBAL));
}

static uint64_t rest_of_section(Elf *elf, GElf_Word index, uint64_t address)
{
	GElf_Shdr section;

	if (!elfutils.gelf_getshdr(elfutils.elf_getscn(elf, index), &section) ||
	    address - section.sh_addr >= section.sh_size)
		return 0;
	return section.sh_addr + section.sh_size - address;
}

/* A string table is a section, or else the one that the dynamic segment points to. */
static uint64_t size_of_strings(const struct reading *reading, Elf *holder, const char *strings)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elfutils.elf_nextscn(holder, section));) {
		if (!elfutils.gelf_getshdr(section, &header) || header.sh_type != SHT_STRTAB)
			continue;
		const Elf_Data *data = elfutils.elf_getdata(section, NULL);

		if (data && data->d_buf == strings)
			return data->d_size;
	}
	return reading->dynamic_strings_size == UINT64_MAX ? 0 : reading->dynamic_strings_size;
}

/* libdw checks that a name starts inside its string table, but not that it ends there. */
static bool is_terminated(struct reading *reading, Elf *holder, const char *name, GElf_Word offset)
{
	if (reading->strings != name - offset) {
		reading->strings = name - offset;
		reading->strings_size = size_of_strings(reading, holder, reading->strings);
	}
	return offset < reading->strings_size &&
	       memchr(name, '\0', (size_t)(reading->strings_size - offset));
}

static void read_named(struct reading *reading, Dwfl_Module *module)
{
	int count = elfutils.dwfl_module_getsymtab(module);

	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address, bias;
		GElf_Word section;
		Elf *holder;
		uint64_t offset;
		char plain[SYMBOL_NAME_SIZE];
		const char *name = elfutils.dwfl_module_getsym_info(module, i, &symbol, &address,
								    &section, &holder, &bias);

		if (!name || !*name || !is_function(&symbol) ||
		    !elf_image_offset(reading->image, address - bias, &offset) ||
		    !is_terminated(reading, holder, name, symbol.st_name))
			continue;
		size_t length = MIN(strcspn(name, "@"), sizeof(plain) - 1); /* less its version */

		*(char *)mempcpy(plain, name, length) = '\0';
		if (symbol.st_size)
			symtab_add(reading->table, offset, symbol.st_size, plain);
		else
			symtab_add(&reading->unsized, offset,
				   rest_of_section(holder, section, symbol.st_value), plain);
	}
}

/* The stubs through which libraries are called have no symbols even in an unstripped file. */
static void name_stubs(struct reading *reading)
{
	size_t names = 0;
	GElf_Shdr header;
	uint64_t offset;

	elfutils.elf_getshdrstrndx(reading->image->elf, &names);
	for (Elf_Scn *section = NULL;
	     (section = elfutils.elf_nextscn(reading->image->elf, section));) {
		const char *name =
			elfutils.gelf_getshdr(section, &header)
				? elfutils.elf_strptr(reading->image->elf, names, header.sh_name)
				: NULL;

		if (name && text_after(name, ".plt") &&
		    elf_image_offset(reading->image, header.sh_addr, &offset))
			symtab_add(reading->table, offset, header.sh_size, "[plt]");
	}
}

static void note_extent(uint64_t address, uint64_t size, void *context)
{
	struct reading *reading = context;
	uint64_t offset;

	if (elf_image_offset(reading->image, address, &offset) &&
	    !symtab_find(reading->table, offset))
		symtab_add(&reading->unnamed, offset, size, NULL);
}

/* Assembly often gives no size. Such a function ends where the next of any kind begins. */
static void add_the_rest(struct reading *reading)
{
	struct symtab *table = reading->table;

	vec_each(symbol, &reading->unsized.symbols)
		if (symtab_find(table, symbol->start))
			symbol->size = 0;
	vec_each(symbol, &reading->unnamed.symbols)
		symtab_add(table, symbol->start, symbol->size, NULL);
	size_t first_unsized = MAX(table->names.len, 1);

	vec_each(symbol, &reading->unsized.symbols)
		symtab_add(table, symbol->start, symbol->size,
			   symtab_name(&reading->unsized, symbol));
	symtab_sort(table);
	for (size_t i = 1; i < table->symbols.len; i++) {
		struct symbol *symbol = &table->symbols.items[i - 1];

		if (symbol->name >= first_unsized)
			symbol->size = (uint32_t)MIN(symbol->size, symbol[1].start - symbol->start);
	}
}

/*
 * Symbols are taken at the addresses that they were linked for. libdw would shift a debug file's by
 * the difference between the two files' first segments, which is wrong after patchelf.
 */
static void read_module(struct reading *reading, Elf *elf)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = give_elf,
						  .find_debuginfo = give_no_debug_file };
	Dwfl *session = elfutils.dwfl_begin(&callbacks);
	Dwfl_Module *module = session ? elfutils.dwfl_report_module(session, "", 0, 1) : NULL;
	void **context;
	Dwarf_Addr bias;

	if (module) {
		elfutils.dwfl_report_end(session, NULL, NULL);
		elfutils.dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
		*context = elfutils.elf_begin(-1, ELF_C_READ, elf); /* libdw ends this reference */
		reading->strings = NULL;
		if (*context && elfutils.dwfl_module_getelf(module, &bias))
			read_named(reading, module);
	}
	elfutils.dwfl_end(session);
}

static bool has_full_table(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elfutils.elf_nextscn(elf, section));)
		if (elfutils.gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
			return true;
	return false;
}

static void read_debug_file(struct reading *reading, const char *path, int root)
{
	int fd = elf_image_open_debug_file(reading->image, path, root);
	struct elf_image debug;

	if (elf_image_open(&debug, fd) && has_full_table(debug.elf))
		read_module(reading, debug.elf);
	elf_image_done(&debug);
	if (fd >= 0)
		close(fd);
}

static void read_image(const struct elf_image *image, const char *path, int root,
		       struct symtab *table)
{
	struct reading reading = { .image = image, .table = table };

	read_segments(&reading);
	if (!has_full_table(image->elf))
		read_debug_file(&reading, path, root);
	if (!table->symbols.len)
		read_module(&reading, image->elf);
	name_stubs(&reading);
	symtab_sort(table);
	unwind_index_each(image->elf, &reading.unwind_index, note_extent, &reading);
	add_the_rest(&reading);
	symtab_done(&reading.unsized);
	symtab_done(&reading.unnamed);
}

const char *elf_symbols_read(int fd, const char *path, int root, struct symtab *table)
{
	struct elf_image image;
	bool sound = elf_image_open(&image, fd);

	if (sound)
		read_image(&image, path, root, table);
	elf_image_done(&image);
	close(fd);
	return sound || elf_symbols_missing() ? NULL : DAMAGED;
}

/* On x86 the vDSO's named functions may be no more than a jump to an unnamed one. */
static void name_jump_targets(const char *image, size_t size, struct symtab *table)
{
	vec_each(symbol, &table->symbols) {
		int32_t distance;

		if (!symbol->name || symbol->size != X86_JUMP_SIZE ||
		    symbol->start + X86_JUMP_SIZE > size ||
		    (uint8_t)image[symbol->start] != X86_JUMP)
			continue;
		memcpy(&distance, image + symbol->start + 1, sizeof(distance));
		const struct symbol *target =
			symtab_find(table, symbol->start + X86_JUMP_SIZE + (uint64_t)distance);

		if (target && !target->name)
			table->symbols.items[target - table->symbols.items].name = symbol->name;
	}
}

const char *elf_symbols_read_vdso(struct symtab *table)
{
	struct elf_image image;
	GElf_Ehdr header;
	bool sound = elf_image_open_vdso(&image);

	if (sound)
		read_image(&image, "[vdso]", -1, table);
	if (sound && elfutils.gelf_getehdr(image.elf, &header) && header.e_machine == EM_X86_64)
		name_jump_targets(image.memory, image.size, table);
	elf_image_done(&image);
	return sound ? NULL : "ptop has no vDSO of its own to read";
}

bool elf_read_code(const struct code_file *file, uint64_t offset, struct machine_code *code)
{
	struct elf_image image;
	GElf_Ehdr header;
	bool sound = (file->format == CODE_VDSO ? elf_image_open_vdso(&image)
						: elf_image_open(&image, file->fd)) &&
		     elfutils.gelf_getehdr(image.elf, &header) &&
		     elf_image_address(&image, offset, &code->address);
	const Elf_Data *data = sound ? elfutils.elf_getdata_rawchunk(image.elf, (int64_t)offset,
								     code->size, ELF_T_BYTE)
				     : NULL;

	if (data) {
		code->machine = header.e_machine;
		memcpy(code->bytes, data->d_buf, code->size);
	}
	elf_image_done(&image);
	return data;
}
