/*
 * libdw's own searches by address need .debug_aranges, which clang leaves out, and walk a whole
 * unit each time. So units and functions are indexed here, each when it is first wanted.
 */
#include "profile/debug_info.h"

#include <dwarf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>
#include <uthash.h>

#include "profile/debug_file.h"
#include "profile/elf_image.h"
#include "util/text.h"

#define DEEPEST_ENTRY 256
#define MOST_INLINED 64
#define MOST_RANGES 1000000 /* of one entry */
#define MOST_OVERLAPS 8

/* A unit, whose parts are functions; or a function, whose parts are its inlined calls. */
struct scope {
	Dwarf_Die die;
	bool indexed;
	VEC(struct range) parts;
	struct scope *next;
};

struct range {
	uint64_t start, end;
	struct scope *scope;
};

/* A file's path with its unit's directory before it. */
struct full_path {
	const char *relative;
	char *path;
	UT_hash_handle hh;
};

struct dwarf_file {
	int fd;
	Elf *elf;
	Dwarf *dwarf;
};

struct debug_info {
	struct elf_image image;
	struct dwarf_file own, shared;
	struct scope whole, *scopes;
	struct full_path *paths;
};

/* The linker leaves the ranges of code that it dropped at address 0, or elsewhere outside the code.
 */
static void add_part(struct debug_info *info, struct scope *whole, Dwarf_Die *die)
{
	struct scope *scope = NULL;
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;
	uint64_t offset;

	for (int i = 0;
	     i < MOST_RANGES && (next = elfutils.dwarf_ranges(die, next, &base, &start, &end)) > 0;
	     i++) {
		if (!start || start >= end || !elf_image_offset(&info->image, start, &offset))
			continue;
		if (!scope) {
			scope = xcalloc(1, sizeof(*scope));
			*scope = (struct scope){ .die = *die, .next = info->scopes };
			info->scopes = scope;
		}
		*vec_push(&whole->parts) = (struct range){ start, end, scope };
	}
}

struct walk {
	struct debug_info *info;
	struct scope *whole;
	int tag;
	const char *latest; /* Entries come in order, unless the file is damaged. */
};

/* Adds the entries under `parent` that have the walk's tag, each before those that it holds. */
static void add_parts(struct walk *walk, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > DEEPEST_ENTRY || elfutils.dwarf_child(parent, &die))
		return;
	do {
		int tag = elfutils.dwarf_tag(&die);

		if ((const char *)die.addr <= walk->latest)
			return;
		walk->latest = die.addr;
		if (tag == walk->tag)
			add_part(walk->info, walk->whole, &die);
		/* A function inside another has its own inlined calls. */
		if (tag != DW_TAG_subprogram || tag == walk->tag)
			add_parts(walk, &die, depth + 1);
	} while (!elfutils.dwarf_siblingof(&die, &die));
}

static int compare_ranges(const void *a, const void *b)
{
	return ORDER(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static void index_scope(struct debug_info *info, struct scope *scope, int tag)
{
	if (scope->indexed)
		return;
	scope->indexed = true;
	add_parts(&(struct walk){ info, scope, tag, scope->die.addr }, &scope->die, 0);
	if (tag == DW_TAG_subprogram)
		vec_sort(&scope->parts, compare_ranges);
}

static struct scope *part_at(const struct scope *whole, uint64_t address)
{
	const struct range *parts = whole->parts.items;
	size_t low = 0, high = whole->parts.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (parts[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= MIN(low, MOST_OVERLAPS); back++)
		if (address < parts[low - back].end)
			return parts[low - back].scope;
	return NULL;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return elfutils.dwarf_formstring(elfutils.dwarf_attr_integrate(die, name, &attribute));
}

static unsigned number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	if (elfutils.dwarf_formudata(elfutils.dwarf_attr_integrate(die, name, &attribute), &number))
		return 0;
	return number <= UINT_MAX ? (unsigned)number : 0;
}

static const char *full_path(struct debug_info *info, Dwarf_Die *unit, const char *path)
{
	const char *directory = path && *path != '/' ? text_of(unit, DW_AT_comp_dir) : NULL;
	struct full_path *full;

	/* A relative directory, as in Debian's packages, is in the path already. */
	if (!directory || *directory != '/')
		return path;
	HASH_FIND_PTR(info->paths, &path, full);
	if (!full) {
		full = xcalloc(1, sizeof(*full));
		full->relative = path;
		full->path = xasprintf("%s/%s", directory, path + (text_after(path, "./") ? 2 : 0));
		HASH_ADD_PTR(info->paths, relative, full);
	}
	return full->path;
}

/* dwarf_decl_file is not used, since it rejects the index 0 that clang gives in DWARF 5. */
static const char *file_of(struct debug_info *info, Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Half version;
	Dwarf_Die unit;
	Dwarf_Files *files;
	size_t count;

	if (elfutils.dwarf_formudata(elfutils.dwarf_attr_integrate(die, name, &attribute),
				     &index) ||
	    !elfutils.dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || elfutils.dwarf_getsrcfiles(&unit, &files, &count) ||
	    index >= count)
		return NULL;
	return full_path(info, &unit, elfutils.dwarf_filesrc(files, (size_t)index, NULL, NULL));
}

static const char *name_of(Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_linkage_name);

	name = name ? name : text_of(die, DW_AT_MIPS_linkage_name);
	name = name ? name : text_of(die, DW_AT_name);
	return name && *name ? name : "[inlined]";
}

static void declare(struct debug_info *info, Dwarf_Die *die, struct source_place *place)
{
	place->function_file = file_of(info, die, DW_AT_decl_file);
	place->function_line = number_of(die, DW_AT_decl_line);
}

/* Gives the number of inlined calls at the address, and puts the outermost first. */
static size_t find_calls(const struct scope *function, uint64_t address,
			 Dwarf_Die *calls[MOST_INLINED])
{
	size_t count = 0;

	vec_each(part, &function->parts)
		if (part->start <= address && address < part->end && count < MOST_INLINED &&
		    (!count || calls[count - 1] != &part->scope->die))
			calls[count++] = &part->scope->die;
	return count;
}

void debug_info_find(struct debug_info *info, uint64_t offset, source_places *places)
{
	uint64_t address;
	struct scope *unit = elf_image_address(&info->image, offset, &address)
				     ? part_at(&info->whole, address)
				     : NULL;
	struct source_place place = { 0 };
	Dwarf_Die *calls[MOST_INLINED];
	int line = 0;

	places->len = 0;
	if (!unit)
		return;
	Dwarf_Line *row = elfutils.dwarf_getsrc_die(&unit->die, address);

	if (row && !elfutils.dwarf_lineno(row, &line)) {
		place.file = full_path(info, &unit->die, elfutils.dwarf_linesrc(row, NULL, NULL));
		place.line = (unsigned)MAX(line, 0);
	}
	index_scope(info, unit, DW_TAG_subprogram);
	struct scope *function = part_at(unit, address);

	if (function) {
		index_scope(info, function, DW_TAG_inlined_subroutine);
		for (size_t i = find_calls(function, address, calls); i--;) {
			place.name = name_of(calls[i]);
			declare(info, calls[i], &place);
			*vec_push(places) = place;
			place = (struct source_place){
				.file = file_of(info, calls[i], DW_AT_call_file),
				.line = number_of(calls[i], DW_AT_call_line),
			};
		}
		declare(info, &function->die, &place);
	}
	*vec_push(places) = place;
}

static void close_dwarf(struct dwarf_file *file)
{
	if (file->dwarf)
		elfutils.dwarf_end(file->dwarf);
	if (file->elf)
		elfutils.elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	*file = (struct dwarf_file){ .fd = -1 };
}

/* libdw trusts that a section of strings ends as a string does. */
static bool has_ended_strings(Elf *elf)
{
	size_t names = 0;
	GElf_Shdr header;

	elfutils.elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elfutils.elf_nextscn(elf, section));) {
		const char *name = elfutils.gelf_getshdr(section, &header)
					   ? elfutils.elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (!name || !strstr(name, "debug_") || !strstr(name, "_str") ||
		    strstr(name, "_offsets"))
			continue;
		const Elf_Data *data = elfutils.elf_getdata(section, NULL);

		if (data && data->d_buf && data->d_size &&
		    ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

/* Takes over the descriptor, which may be -1. */
static bool open_dwarf(struct dwarf_file *file, int fd)
{
	close_dwarf(file);
	file->fd = fd;
	file->elf = fd < 0 ? NULL : elfutils.elf_begin(fd, ELF_C_READ, NULL);
	file->dwarf = file->elf ? elfutils.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	return file->dwarf && has_ended_strings(file->elf);
}

/* dwz moves what several files have in common into one. Left alone, libdw would map that file. */
static bool open_shared(struct debug_info *info, const struct code_file *file)
{
	struct debug_file_query query = { .path = file->path, .root = file->root };
	const void *id;
	ssize_t size = elfutils.dwelf_dwarf_gnu_debugaltlink(info->own.dwarf, &query.link, &id);

	if (size <= 0)
		return !size;
	query.build_id = id;
	query.build_id_size = (size_t)size;
	if (!open_dwarf(&info->shared, debug_file_open_shared(&query, info->own.fd)))
		return false;
	elfutils.dwarf_setalt(info->own.dwarf, info->shared.dwarf);
	return true;
}

static bool index_units(struct debug_info *info, const struct code_file *file, int fd)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	if (!open_dwarf(&info->own, fd) || !open_shared(info, file))
		return false;
	while (!elfutils.dwarf_get_units(info->own.dwarf, unit, &unit, NULL, &type, &die, NULL))
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_part(info, &info->whole, &die);
	vec_sort(&info->whole.parts, compare_ranges);
	return info->whole.parts.len;
}

/* The command names the file by its build id, so that no path can become a part of it. */
static char *how_to_get(const struct debug_info *info, const char *path)
{
	char command[256] = "";
	const void *id;
	ssize_t size = info->image.elf ? elfutils.dwelf_elf_gnu_build_id(info->image.elf, &id) : 0;

	if (size > 0 && size <= 64) {
		text_copy(command, sizeof(command), ", or run `debuginfod-find debuginfo ");
		for (ssize_t i = 0; i < size; i++)
			text_append(command, sizeof(command), "%02x", ((const uint8_t *)id)[i]);
		text_append(command, sizeof(command), "`");
	}
	return xasprintf("no debug information for %s (build it with -g, or install its -dbgsym or "
			 "-debuginfo package%s)",
			 path, command);
}

struct debug_info *debug_info_open(const struct code_file *file, char **why)
{
	struct debug_info *info = xcalloc(1, sizeof(*info));

	info->own.fd = info->shared.fd = -1;
	if (file->format != CODE_ELF) {
		*why = xasprintf("%s has no lines of source", file->path);
	} else if (code_file_is_overwritten(file)) {
		*why = xasprintf("%s was overwritten while it was sampled", file->path);
	} else if (elf_image_open(&info->image, file->fd) &&
		   (index_units(info, file, fcntl(file->fd, F_DUPFD_CLOEXEC, 0)) ||
		    index_units(info, file,
				elf_image_open_debug_file(&info->image, file->path, file->root)))) {
		return info;
	} else {
		*why = how_to_get(info, file->path);
	}
	debug_info_close(info);
	return NULL;
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	struct full_path *full = info->paths;

	HASH_CLEAR(hh, info->paths);
	for (struct full_path *next; full; full = next) {
		next = full->hh.next;
		free(full->path);
		free(full);
	}
	for (struct scope *scope = info->scopes, *next; scope; scope = next) {
		next = scope->next;
		vec_free(&scope->parts);
		free(scope);
	}
	vec_free(&info->whole.parts);
	close_dwarf(&info->own);
	close_dwarf(&info->shared);
	elf_image_done(&info->image);
	free(info);
}
