/* libiberty's demanglers, in the forms that write through a callback. */
#include <setjmp.h>
#include <sys/param.h>

#include "profile/elf_symbols.h"

/* The rest of libiberty is kept out: it has its own xcalloc, xstrdup and basename. */
#define LIBIBERTY_H
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

typedef int demangler(const char *name, int options, demangle_callbackref put, void *context);

struct output {
	char text[SYMBOL_NAME_SIZE];
	size_t length;
	jmp_buf when_full;
};

/* A short name can stand for gigabytes of text, so the demangler must be left, not just ignored. */
static void put(const char *text, size_t length, void *context)
{
	struct output *output = context;
	size_t fitting = MIN(length, sizeof(output->text) - 1 - output->length);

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
