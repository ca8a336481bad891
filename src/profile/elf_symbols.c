/* libdw chooses among a file's symbol tables. It is given no way to ask a debuginfod server. */
#include "profile/elf_symbols.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

#include "profile/debug_file.h"
#include "profile/elfutils.h"
#include "profile/unwind_index.h"
#include "util/text.h"

#define DAMAGED "it is not a sound ELF file"
#define X86_JUMP 0xe9
#define X86_JUMP_SIZE 5

struct reading {
	Elf *elf;
	struct debug_file_query query;
	VEC(GElf_Phdr) code; /* the executable segments */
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
	*elf = ((struct reading *)*context)->elf;
	return -1;
}

static int give_debug_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word checksum, char **found)
{
	struct reading *reading = *context;
	const void *id = NULL;
	ssize_t size = elfutils.dwelf_elf_gnu_build_id(reading->elf, &id);

	(void)module, (void)name, (void)base, (void)path, (void)found;
	reading->query.build_id = id;
	reading->query.build_id_size = (size_t)MAX(size, 0);
	reading->query.link = link;
	reading->query.link_checksum = checksum;
	return debug_file_open(&reading->query);
}

static void read_dynamic(struct reading *reading, const GElf_Phdr *segment)
{
	Elf_Data *data = elfutils.elf_getdata_rawchunk(reading->elf, (int64_t)segment->p_offset,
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
	elfutils.elf_getphdrnum(reading->elf, &count);
	for (int i = 0; i < (int)MIN(count, PN_XNUM); i++) {
		if (!elfutils.gelf_getphdr(reading->elf, i, &segment))
			break;
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			*vec_push(&reading->code) = segment;
		else if (segment.p_type == PT_GNU_EH_FRAME)
			reading->unwind_index = segment;
		else if (segment.p_type == PT_DYNAMIC)
			read_dynamic(reading, &segment);
	}
}

static bool to_offset(const struct reading *reading, uint64_t address, uint64_t *offset)
{
	vec_each(segment, &reading->code) {
		*offset = address - segment->p_vaddr + segment->p_offset;
		if (address - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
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

static void read_named(struct reading *reading, Dwfl_Module *module, Dwarf_Addr bias)
{
	int count = elfutils.dwfl_module_getsymtab(module);

	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		GElf_Word section;
		Elf *holder;
		uint64_t offset;
		char plain[SYMBOL_NAME_SIZE];
		const char *name = elfutils.dwfl_module_getsym_info(module, i, &symbol, &address,
								    &section, &holder, NULL);

		if (!name || !*name || !is_function(&symbol) ||
		    !to_offset(reading, address - bias, &offset) ||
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

	elfutils.elf_getshdrstrndx(reading->elf, &names);
	for (Elf_Scn *section = NULL; (section = elfutils.elf_nextscn(reading->elf, section));) {
		const char *name =
			elfutils.gelf_getshdr(section, &header)
				? elfutils.elf_strptr(reading->elf, names, header.sh_name)
				: NULL;

		if (name && text_after(name, ".plt") && to_offset(reading, header.sh_addr, &offset))
			symtab_add(reading->table, offset, header.sh_size, "[plt]");
	}
}

static void note_extent(uint64_t address, uint64_t size, void *context)
{
	struct reading *reading = context;
	uint64_t offset;

	if (to_offset(reading, address, &offset) && !symtab_find(reading->table, offset))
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

/* An object file has no segments, and libdw would ask where each of its sections was loaded. */
static bool is_linked(Elf *elf)
{
	GElf_Ehdr header;

	return elfutils.gelf_getehdr(elf, &header) &&
	       (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

/* Frees `elf`. Returns NULL, or what is wrong with the file. */
static const char *read_elf(Elf *elf, const char *path, int root, struct symtab *table)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = give_elf,
						  .find_debuginfo = give_debug_file };
	struct reading reading = { .elf = elf,
				   .query = { .path = path, .root = root },
				   .table = table };
	Dwfl *session = is_linked(elf) ? elfutils.dwfl_begin(&callbacks) : NULL;
	Dwfl_Module *module = session ? elfutils.dwfl_report_module(session, path, 0, 1) : NULL;
	const char *problem = DAMAGED;
	void **context;
	Dwarf_Addr bias;

	if (module) {
		elfutils.dwfl_report_end(session, NULL, NULL);
		elfutils.dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
		*context = &reading;
	} else {
		elfutils.elf_end(elf);
	}
	if (module && elfutils.dwfl_module_getelf(module, &bias)) {
		read_segments(&reading);
		read_named(&reading, module, bias);
		name_stubs(&reading);
		symtab_sort(table);
		unwind_index_each(elf, &reading.unwind_index, note_extent, &reading);
		add_the_rest(&reading);
		problem = reading.code.len ? NULL : DAMAGED;
	}
	elfutils.dwfl_end(session);
	vec_free(&reading.code);
	symtab_done(&reading.unsized);
	symtab_done(&reading.unnamed);
	return problem;
}

const char *elf_symbols_read(int fd, const char *path, int root, struct symtab *table)
{
	/* The file is not mapped, since ptop would get SIGBUS if someone shortened it. */
	const char *problem = elfutils_load() ? read_elf(elfutils.elf_begin(fd, ELF_C_READ, NULL),
							 path, root, table)
					      : NULL;

	close(fd);
	return problem;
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
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands it over as a number */
	const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!own || !elfutils_load())
		return "ptop has no vDSO of its own to read";
	size_t size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
	char *image = memcpy(xcalloc(size, 1), own, size);
	const char *problem = read_elf(elfutils.elf_memory(image, size), "[vdso]", -1, table);

	if (own->e_machine == EM_X86_64)
		name_jump_targets(image, size, table);
	free(image);
	return problem;
}
