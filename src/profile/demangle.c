/* libiberty's demanglers, in the forms that write through a callback. */
#include <setjmp.h>
#include <sys/param.h>

#include "profile/elf_symbols.h"

/* The rest of libiberty is kept out: it has its own xcalloc, xstrdup and basename. */
#define LIBIBERTY_H
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#include <libiberty/safe-ctype.h>
#else
#include <demangle.h>
#include <safe-ctype.h>
#endif

/*
 * The Rust demangler looks up letters and digits here. libiberty's own table is under the LGPL
 * without the demanglers' exception for linking, and this one keeps it out of the program.
 */
const unsigned short _sch_istable[256] = {
	['0' ... '9'] = _sch_isprint | _sch_isdigit | _sch_isxdigit,
	['A' ... 'F'] = _sch_isprint | _sch_isidst | _sch_isupper | _sch_isxdigit,
	['G' ... 'Z'] = _sch_isprint | _sch_isidst | _sch_isupper,
	['a' ... 'f'] = _sch_isprint | _sch_isidst | _sch_islower | _sch_isxdigit,
	['g' ... 'z'] = _sch_isprint | _sch_isidst | _sch_islower,
	['_'] = _sch_isprint | _sch_isidst | _sch_ispunct,
};

typedef int demangler(const char *name, int options, demangle_callbackref put, void *context);

struct output {
	char text[SYMBOL_NAME_SIZE];
	size_t length;
	jmp_buf when_full;
};

/*
 * A short name can expand to gigabytes, so this jumps out of the demangler when the buffer is full.
 */
static void put(const char *text, size_t length, void *context)
{
	struct output *output = context;
	size_t fitting = MIN(length, sizeof(output->text) - 1 - output->length);

	if (fitting) /* An empty piece may come as NULL. */
		memcpy(output->text + output->length, text, fitting);
	output->length += fitting;
	if (fitting < length)
		longjmp(output->when_full, 1);
}

static bool try_with(demangler *run, const char *name, struct output *output)
{
	output->length = 0;
	if (setjmp(output->when_full))
		return true;
	return run(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, put, output) && output->length;
}

char *demangle(const char *name)
{
	struct output output;

	/* Rust's older names are valid C++ ones too. */
	if (try_with(rust_demangle_callback, name, &output) ||
	    try_with(cplus_demangle_v3_callback, name, &output))
		return xstrndup(output.text, output.length);
	return xstrdup(name);
}
