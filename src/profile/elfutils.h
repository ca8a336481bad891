/* libdw and libelf, loaded when a symbol is first wanted so that no other command pays for them. */
#pragma once

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <stdbool.h>

#define ELFUTILS_FUNCTIONS(X)           \
	X(dwarf_attr_integrate)         \
	X(dwarf_begin_elf)              \
	X(dwarf_cfi_addrframe)          \
	X(dwarf_cfi_end)                \
	X(dwarf_child)                  \
	X(dwarf_cu_die)                 \
	X(dwarf_end)                    \
	X(dwarf_filesrc)                \
	X(dwarf_formstring)             \
	X(dwarf_formudata)              \
	X(dwarf_frame_cfa)              \
	X(dwarf_frame_info)             \
	X(dwarf_frame_register)         \
	X(dwarf_get_units)              \
	X(dwarf_getcfi_elf)             \
	X(dwarf_getsrc_die)             \
	X(dwarf_getsrcfiles)            \
	X(dwarf_lineno)                 \
	X(dwarf_linesrc)                \
	X(dwarf_ranges)                 \
	X(dwarf_setalt)                 \
	X(dwarf_siblingof)              \
	X(dwarf_tag)                    \
	X(dwelf_dwarf_gnu_debugaltlink) \
	X(dwelf_elf_gnu_build_id)       \
	X(dwelf_elf_gnu_debuglink)      \
	X(dwfl_begin)                   \
	X(dwfl_end)                     \
	X(dwfl_module_getelf)           \
	X(dwfl_module_getsym_info)      \
	X(dwfl_module_getsymtab)        \
	X(dwfl_module_info)             \
	X(dwfl_report_end)              \
	X(dwfl_report_module)           \
	X(elf_begin)                    \
	X(elf_end)                      \
	X(elf_getdata)                  \
	X(elf_getdata_rawchunk)         \
	X(elf_getphdrnum)               \
	X(elf_getscn)                   \
	X(elf_getshdrstrndx)            \
	X(elf_memory)                   \
	X(elf_nextscn)                  \
	X(elf_strptr)                   \
	X(elf_version)                  \
	X(gelf_getdyn)                  \
	X(gelf_getehdr)                 \
	X(gelf_getphdr)                 \
	X(gelf_getshdr)

#define DECLARE_POINTER(name) __typeof__(name) *name;

struct elfutils {
	ELFUTILS_FUNCTIONS(DECLARE_POINTER)
};

/* Filled once elfutils_load has given true. */
extern struct elfutils elfutils;

bool elfutils_load(void);
