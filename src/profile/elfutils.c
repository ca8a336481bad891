#include "profile/elfutils.h"

#include <dlfcn.h>
#include <pthread.h>

struct elfutils elfutils;
static bool loaded;

static void load(void)
{
	void *library = dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL);
	bool whole = true;

	if (!library)
		return;
#define FIND(name)                             \
	elfutils.name = dlsym(library, #name); \
	whole &= elfutils.name != NULL;
	ELFUTILS_FUNCTIONS(FIND)
	loaded = whole && elfutils.elf_version(EV_CURRENT) != EV_NONE;
}

bool elfutils_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return loaded;
}
