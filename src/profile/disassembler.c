#include "profile/disassembler.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>
#include <stdio.h>

#include "util/alloc.h"

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#endif

#define QUOTED(number) #number
#define LIBRARY_OF(major) "libcapstone.so." QUOTED(major)
#define LIBRARY LIBRARY_OF(CS_API_MAJOR)

#define FUNCTIONS(X) X(cs_open) X(cs_option) X(cs_disasm) X(cs_free) X(cs_close)
#define DECLARE_POINTER(name) __typeof__(name) *name;

static struct {
	FUNCTIONS(DECLARE_POINTER)
	bool loaded;
} capstone;

/* Version 4 fills its tables on first use, with no lock of its own. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct disassembler {
	csh handle;
};

static void load(void)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		return;
	capstone.loaded = true;
#define FIND(name)                             \
	capstone.name = dlsym(library, #name); \
	capstone.loaded &= capstone.name != NULL;
	FUNCTIONS(FIND)
}

static bool open_for(unsigned machine, csh *handle)
{
	if (machine == EM_AARCH64)
		return !capstone.cs_open(CS_ARCH_ARM64, CS_MODE_ARM, handle);
	if ((machine != EM_X86_64 && machine != EM_386) ||
	    capstone.cs_open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64, handle))
		return false;
	capstone.cs_option(*handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT); /* as objdump and perf */
	return true;
}

struct disassembler *disassembler_open(unsigned machine, const char **why)
{
	struct disassembler *disassembler = xcalloc(1, sizeof(*disassembler));

	pthread_mutex_lock(&lock);
	if (!capstone.loaded)
		load();
	bool loaded = capstone.loaded, opened = loaded && open_for(machine, &disassembler->handle);

	pthread_mutex_unlock(&lock);
	if (opened)
		return disassembler;
	*why = loaded ? "only x86 and arm64 instructions can be decoded"
		      : LIBRARY " cannot be loaded (install capstone to decode instructions)";
	free(disassembler);
	return NULL;
}

void disassembler_close(struct disassembler *disassembler)
{
	if (disassembler)
		capstone.cs_close(&disassembler->handle);
	free(disassembler);
}

size_t disassemble(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
		   uint64_t address, char text[INSTRUCTION_SIZE])
{
	cs_insn *decoded;

	if (!disassembler)
		return 0;
	pthread_mutex_lock(&lock);
	size_t count = capstone.cs_disasm(disassembler->handle, bytes, size, address, 1, &decoded);

	pthread_mutex_unlock(&lock);
	if (!count)
		return 0;
	size_t length = decoded->size;

	snprintf(text, INSTRUCTION_SIZE, *decoded->op_str ? "%-7s %s" : "%s%s", decoded->mnemonic,
		 decoded->op_str);
	capstone.cs_free(decoded, count);
	return length;
}
